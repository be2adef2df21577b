"""Checks a bundle's chain and signature from docs/ledger.md and docs/bundles.md alone.

It shares no code with token-harness, and prints the chain's head and the key's fingerprint.
"""

import json
import sys

import rfc8785
from blake3 import blake3
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

FIELDS = ["origin", "seq", "at", "kind", "version", "subject", "day", "bodyHash"]


def link(previous: str, event: dict[str, object]) -> str:
    texts = ["token-harness/event/1", previous]
    texts += ["" if event[field] is None else str(event[field]) for field in FIELDS]
    hasher = blake3()
    for text in texts:
        hasher.update(len(text.encode()).to_bytes(8, "little") + text.encode())
    return hasher.hexdigest()


def main(path: str) -> None:
    with open(path, encoding="utf-8-sig") as file:
        bundle = json.load(file)
    head = "0" * 64
    for seq, event in enumerate(bundle.pop("events"), start=1):
        head = link(head, event)
        if (event["seq"], event["hash"]) != (seq, head):
            sys.exit(f"event {seq} has the wrong hash")
        if event["body"] is not None and blake3(event["body"].encode()).hexdigest() != event["bodyHash"]:
            sys.exit(f"event {seq} has the wrong body")
    if head != bundle["head"]:
        sys.exit("the chain does not end at the head")
    signature = bytes.fromhex(bundle.pop("signature"))
    key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(bundle["key"]))
    key.verify(signature, b"token-harness/bundle/1\n" + rfc8785.dumps(bundle))
    print(head, blake3(bundle["key"].encode()).hexdigest()[:32])


if __name__ == "__main__":
    main(sys.argv[1])
