// Builds elements. Text only ever becomes a text node, so nothing observed can turn into markup.

/** @typedef {Node | string | number | boolean | null | undefined} Leaf */
/** @typedef {Leaf | Children} Child */
/** @typedef {Child[]} Children */
/** @typedef {Record<string, unknown>} Attributes */

/** Drops what is absent, so that `condition && node` can be a child. @param {Child} child @returns {(Node | string)[]} */
export function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === null || child === undefined || typeof child === "boolean") return [];
  return [typeof child === "number" ? String(child) : child];
}

/**
 * @template {HTMLElement | SVGElement} E
 * @param {E} element
 * @param {Attributes} attributes `on…` adds a listener, and `vars` sets CSS variables.
 * @param {Children} children
 */
function fill(element, { vars, ...attributes }, children) {
  for (const [name, value] of Object.entries(vars ?? {})) {
    element.style.setProperty(`--${name}`, String(value));
  }
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice("on".length), (event) => value(event));
    } else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  element.append(...nodes(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} [attributes] A string is the class.
 * @param {Children} children
 */
export function h(tag, attributes = {}, ...children) {
  const all = typeof attributes === "string" ? { class: attributes || null } : attributes;
  return fill(document.createElement(tag), all, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Children} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Element} element @param {Children} children */
export function replace(element, ...children) {
  element.replaceChildren(...nodes(children));
}

/** An element of index.html. @param {string} id */
export function slot(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A message of the library's, whose backticks mark code. @param {string} text @returns {Children} */
export function prose(text) {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", {}, part) : part));
}
