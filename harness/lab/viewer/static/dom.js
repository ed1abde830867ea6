// Builds elements. Every string becomes a text node: nothing on this page is ever parsed as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** h("p.note.wide", {title: "..."}, "text", child). The attributes may be left out. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  return fill(element, attributes, rest);
}

export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Replaces an element's children. Nested arrays are flattened; null, false and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

const drawnFrom = new WeakMap();

/** Redraws only if the data has changed, so that a selection or a click outlives a poll. */
export function redraw(element, data, draw) {
  const key = JSON.stringify(data);
  if (drawnFrom.get(element) === key) return false;
  drawnFrom.set(element, key);
  put(element, draw());
  return true;
}

/** Makes these the children, without touching any if they already are. */
export function arrange(parent, children) {
  const same =
    children.length === parent.children.length && children.every((c, i) => c === parent.children[i]);
  if (!same) put(parent, children);
}

export const folded = (title, ...body) => h("details", h("summary", title), body);

/** A button that is on or off. */
export const toggle = (text, title, onclick) =>
  h("button", { title, onclick, "aria-pressed": "false" }, text);
