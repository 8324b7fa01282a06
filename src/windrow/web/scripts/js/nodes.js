// The page's elements. What a script does to them is noted in `effects`.

const elements = []; // by number
let effects = {};

function lineage(node) {
  const found = [];
  for (; node instanceof Element; node = node.parentNode) found.push(node);
  return found;
}

function descendants(node, found = []) {
  for (const child of node.childNodes) {
    if (child instanceof Element) {
      found.push(child);
      descendants(child, found);
    }
  }
  return found;
}

function adopt(parent, child, before) {
  if (child._tag === '') {
    for (const each of [...child.childNodes]) adopt(parent, each, before);
    return child;
  }
  child.remove();
  child.parentNode = parent;
  if (before) parent.childNodes.splice(parent.childNodes.indexOf(before), 0, child);
  else parent.childNodes.push(child);
  return child;
}

// A collection whose members can also be had by name, as `document.forms` is.
function collection(members) {
  const named = name => members.find(each => each.getAttribute('name') === name || each.getAttribute('id') === name);
  Object.defineProperties(members, {item: {value: key => members[key] ?? named(key)}, namedItem: {value: named}});
  return new Proxy(members, {get: (target, key) => (key in target ? target[key] : named(key))});
}

class Node {
  parentNode = null;
  childNodes = [];

  get parentElement() { return this.parentNode?._tag === '#document' ? null : this.parentNode; }
  remove() {
    this.parentNode?.childNodes.splice(this.parentNode.childNodes.indexOf(this), 1);
    this.parentNode = null;
  }
}

class Text extends Node {
  nodeType = 3;

  constructor(data) {
    super();
    this.data = String(data);
  }
  get textContent() { return this.data; }
  get nodeValue() { return this.data; }
}

class Element extends Node {
  nodeType = 1;

  constructor(tag, attributes = {}) {
    super();
    this._tag = tag;
    this._attributes = attributes;
    this._number = elements.length;
    elements.push(tag === 'form' ? withNamedFields(this) : this);
    return elements[this._number];
  }

  get tagName() { return this._tag.toUpperCase(); }
  get nodeName() { return this.tagName; }
  get ownerDocument() { return document; }
  get children() { return this.childNodes.filter(child => child instanceof Element); }
  get firstChild() { return this.childNodes[0] ?? null; }
  get nextElementSibling() { return this._sibling(1); }
  get previousElementSibling() { return this._sibling(-1); }
  _sibling(step) {
    const all = this.parentNode?.children ?? [];
    return all[all.indexOf(this) + step] ?? null;
  }

  getAttribute(name) { return this._attributes[String(name).toLowerCase()] ?? null; }
  hasAttribute(name) { return this.getAttribute(name) !== null; }
  setAttribute(name, value) { this._attributes[name.toLowerCase()] = String(value); }
  removeAttribute(name) { delete this._attributes[name.toLowerCase()]; }
  get dataset() {
    const attribute = key => 'data-' + String(key).replace(/[A-Z]/g, '-$&');
    return new Proxy({}, {
      get: (_, key) => this.getAttribute(attribute(key)) ?? undefined,
      set: (_, key, value) => (this.setAttribute(attribute(key), value), true),
    });
  }
  get classList() {
    const names = () => this.className.split(/\s+/).filter(Boolean);
    const toggle = (name, on = !names().includes(name)) => {
      this.className = [...names().filter(each => each !== name), ...(on ? [name] : [])].join(' ');
    };
    return {toggle, contains: name => names().includes(name), add: name => toggle(name, true), remove: name => toggle(name, false)};
  }
  get style() {
    return (this._style ??= new Proxy({}, {
      set: (style, name, value) => {
        if (name === 'display') this._display(value);
        style[name] = value;
        return true;
      },
    }));
  }
  _display(value) {
    this.setAttribute('style', `display:${value}`);
    effects.toggled = (effects.toggled ?? 0) + 1;
  }

  get textContent() { return this.childNodes.map(child => child.textContent).join(''); }
  set textContent(text) { this._fill([new Text(text)]); }
  get innerText() { return this.textContent.trim(); }
  set innerText(text) { this.textContent = text; }
  get text() { return this.innerText; }
  get innerHTML() { return this.childNodes.map(child => serialize(child)).join(''); }
  set innerHTML(markup) { this._fill(parseMarkup(markup)); }
  _fill(nodes) {
    for (const child of this.childNodes.splice(0)) child.parentNode = null;
    this.append(...nodes);
  }
  insertBefore(child, before) {
    effects.drew = true;
    return adopt(this, child, before);
  }
  appendChild(child) { return this.insertBefore(child); }
  append(...nodes) { for (const node of nodes) this.appendChild(node instanceof Node ? node : new Text(node)); }
  removeChild(child) { return child.remove(), child; }
  insertAdjacentHTML(place, markup) {
    const inside = /afterbegin|beforeend/i.test(place), parent = inside ? this : this.parentNode;
    const before = {afterbegin: this.firstChild, beforebegin: this, afterend: this.nextElementSibling}[place.toLowerCase()];
    for (const node of parseMarkup(markup)) parent.insertBefore(node, before);
  }

  matches(selector) { return compileSelector(selector)(this); }
  closest(selector) { return lineage(this).find(compileSelector(selector)) ?? null; }
  contains(node) { return lineage(node).includes(this); }
  querySelectorAll(selector) { return descendants(this).filter(compileSelector(selector)); }
  querySelector(selector) { return this.querySelectorAll(selector)[0] ?? null; }
  getElementsByTagName(tag) { return collection(this.querySelectorAll(tag)); }
  getElementsByClassName(names) { return this.querySelectorAll(names.trim().replace(/^|\s+/g, '.')); }

  addEventListener(type, listener) { ((this._listeners ??= {})[type] ??= []).push(listener); }
  removeEventListener(type, listener) {
    if (this._listeners?.[type]) this._listeners[type] = this._listeners[type].filter(each => each !== listener);
  }
  click() { click(this); }
  focus() {}
  blur() {}
  scrollIntoView() {}
}

for (const name of ['id', 'name', 'title', 'href', 'src', 'action', 'method', 'target', 'rel', 'className']) {
  const attribute = name === 'className' ? 'class' : name;
  Object.defineProperty(Element.prototype, name, {
    get() { return this.getAttribute(attribute) ?? ''; },
    set(value) { this.setAttribute(attribute, value); },
  });
}

// The handler that an attribute such as onclick holds, with the names in reach that a browser gives it.
function handlerOf(node, type) {
  const name = 'on' + type, code = node.getAttribute(name);
  if (Object.hasOwn(node, name) || !code) return node[name];
  return Function('event', `with (document) with (this.form || {}) with (this) {${code}\n}`);
}

// Tells whether what the event does by default should still happen.
function dispatch(target, type, bubbles = true) {
  let allowed = true, stopped = false;
  const event = (globalThis.event = {
    type, target, srcElement: target, button: 0,
    preventDefault() { allowed = false; },
    stopPropagation() { stopped = true; },
  });
  for (const node of bubbles ? lineage(target) : [target]) {
    event.currentTarget = node;
    const own = handlerOf(node, type);
    for (const handler of [own, ...(node._listeners?.[type] ?? [])]) {
      if (typeof handler !== 'function') continue;
      effects.handled ||= node !== document && node._tag !== 'body' && !handler.delegates;
      if (attempt(() => handler.call(node, event)) === false && handler === own) allowed = false;
    }
    if (stopped) break;
  }
  return allowed && event.returnValue !== false;
}

function attempt(work) {
  try {
    return work();
  } catch {
    effects.failed ||= !effects.request; // what follows a request cannot change it
  }
}

function tick(box) {
  const isRadio = box.type === 'radio';
  for (const each of isRadio ? document.querySelectorAll('input') : []) {
    if (each.type === 'radio' && each.name === box.name && each.form === box.form) each.checked = false;
  }
  box.checked = isRadio || !box.checked;
}

function click(target) {
  if (lineage(target).some(node => isField(node) && node.disabled)) return;
  const ticks = target._tag === 'input' && /^(?:checkbox|radio)$/.test(target.type);
  if (ticks) tick(target);
  if (!dispatch(target, 'click')) return;
  if (ticks) return void dispatch(target, 'change');
  const control = target.closest('a[href], area[href], button, input'), href = control?.href.trim();
  if (!control) return;
  if (/^javascript:/i.test(href)) {
    const code = href.slice(11).replace(/(?:%[\da-f]{2})+/gi, bytes => attempt(() => decodeURIComponent(bytes)));
    effects.handled ||= !/^[\s;]*(?:void\s*\(?\s*0?\s*\)?)?[\s;]*$/.test(code);
    attempt(() => (0, eval)(code.replace(/^\s*void\s*\(\s*\)/, '')));
  } else if (href) {
    if (!effects.request) navigate(href);
  } else if (/^(?:submit|image)$/.test(control.type) && control.form) {
    requestSubmit(control.form, control);
  }
}
