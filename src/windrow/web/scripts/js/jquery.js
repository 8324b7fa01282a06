// The part of jQuery that pagers use. The real one needs a whole browser.

function $(given, context) {
  if (typeof given === 'function') return $(document).ready(given);
  if (typeof given !== 'string') {
    const found = given === globalThis ? [document] : given instanceof Node ? [given] : Array.from(given ?? []);
    return Object.assign(Object.create($.fn), found, {length: found.length});
  }
  return given.trim()[0] === '<' ? $(parseMarkup(given.trim())).attr(context ?? {}) : $(context ?? document).find(given);
}

const related = neighbours => function (selector) {
  const found = $(new Set([...this].flatMap(node => neighbours(node) ?? [])));
  return selector ? found.filter(selector) : found;
};
const accessor = (read, write) => function (value) {
  if (!arguments.length) return this[0] && read(this[0]);
  return this.each((_, node) => void write(node, value));
};
const namedAccessor = (read, write) => function (name, value) {
  if (typeof name === 'string' && arguments.length < 2) return (this[0] && read(this[0], name)) ?? undefined;
  const pairs = Object.entries(typeof name === 'string' ? {[name]: value} : name);
  return this.each((_, node) => pairs.forEach(pair => write(node, ...pair)));
};
const forEachNode = work => function (...given) { return this.each((_, node) => void work(node, ...given)); };
const nodesOf = content => (typeof content === 'object' ? [...$(content)] : parseMarkup(content));

function listen(node, types, ...rest) {
  const handler = rest.at(-1), test = typeof rest[0] === 'string' && compileSelector(rest[0]);
  const listener = event => {
    const target = test ? lineage(event.target).find(test) : node;
    effects.handled ||= !!test && !!target;
    if (target && handler.call(target, event) === false) event.preventDefault();
  };
  listener.delegates = !!test;
  for (const type of types.split(' ')) node.addEventListener(type.split('.')[0], listener);
}

$.fn = $.prototype = {
  jquery: '1.12.4',
  [Symbol.iterator]: Array.prototype[Symbol.iterator],
  extend(more) { return Object.assign(this, more); },
  each(work) { return $.each([...this], work), this; },
  get(index) { return index === undefined ? [...this] : [...this].at(index); },
  eq(index) { return $(this.get(index)); },
  first() { return this.eq(0); },
  last() { return this.eq(-1); },
  size() { return this.length; },
  filter(selector) { return $([...this].filter(compileSelector(selector))); },
  is(selector) { return this.filter(selector).length > 0; },
  hasClass(name) { return [...this].some(node => node.classList.contains(name)); },
  closest(selector) { return related(node => node.closest(selector)).call(this); },
  find(selector) {
    const [, plain, end, index] = /^([^]*?)(?::(first|last)|:eq\((\d+)\))?$/.exec(selector);
    const found = related(descendants).call(this, plain);
    return end ? found[end]() : index ? found.eq(Number(index)) : found;
  },
  parent: related(node => node.parentElement),
  parents: related(node => lineage(node.parentElement)),
  children: related(node => node.children),
  siblings: related(node => node.parentNode.children.filter(each => each !== node)),
  next: related(node => node.nextElementSibling),
  prev: related(node => node.previousElementSibling),
  val: accessor(node => node.value, (node, value) => (node.value = value)),
  text: accessor(node => node.textContent, (node, text) => (node.textContent = text)),
  html: accessor(node => node.innerHTML, (node, content) => node._fill(nodesOf(content))),
  attr: namedAccessor(
    (node, name) => node.getAttribute(name),
    (node, name, value) => (value === false ? node.removeAttribute(name) : node.setAttribute(name, value)),
  ),
  prop: namedAccessor((node, name) => node[name], (node, name, value) => (node[name] = value)),
  css: namedAccessor((node, name) => node.style[name], (node, name, value) => (node.style[name] = value)),
  data: namedAccessor(
    (node, name) => node._data?.[name] ?? (String(Number(node.dataset[name])) === node.dataset[name] ? Number(node.dataset[name]) : node.dataset[name]),
    (node, name, value) => ((node._data ??= {})[name] = value),
  ),
  removeAttr: forEachNode((node, name) => node.removeAttribute(name)),
  addClass: forEachNode((node, name) => node.classList.add(name)),
  removeClass: forEachNode((node, name) => node.classList.remove(name)),
  show: forEachNode(node => node._display('')),
  hide: forEachNode(node => node._display('none')),
  empty: forEachNode(node => node._fill([])),
  remove: forEachNode(node => node.remove()),
  append: forEachNode((node, ...contents) => node.append(...contents.flatMap(nodesOf))),
  appendTo(parent) { return $(parent).append(this), this; },
  serialize() { return String(new URLSearchParams([...this].flatMap(form => entriesOf(form)))); },
  on: forEachNode(listen),
  off: forEachNode((node, type) => (type ? delete node._listeners?.[type.split('.')[0]] : (node._listeners = {}))),
  delegate(selector, types, handler) { return this.on(types, selector, handler); },
  trigger: forEachNode((node, type) => (type === 'submit' ? requestSubmit(node) : type === 'click' ? click(node) : dispatch(node, type))),
  ready(work) { return setTimeout(() => work($)), this; },
  load(given) { return typeof given === 'function' ? this.ready(given) : (ask(), this); },
};
Object.assign($.fn, {bind: $.fn.on, live: $.fn.on, one: $.fn.on, unbind: $.fn.off});
for (const type of ['click', 'submit', 'change', 'focus', 'blur', 'keydown', 'keyup', 'keypress', 'hover', 'scroll', 'resize']) {
  $.fn[type] = function (handler) { return handler ? this.on(type, handler) : this.trigger(type); };
}

Object.assign($, {
  ajax: ask, get: ask, post: ask, getJSON: ask,
  trim: text => String(text ?? '').trim(),
  param: fields => String(new URLSearchParams(fields)),
  noConflict: () => $,
  extend(...all) {
    const objects = all.filter(each => typeof each !== 'boolean');
    return objects.length === 1 ? Object.assign($, objects[0]) : Object.assign(objects[0] ?? {}, ...objects.slice(1));
  },
  each(all, work) {
    const pairs = all[Symbol.iterator] ? [...all].entries() : Object.entries(all);
    for (const [key, value] of pairs) if (work.call(value, key, value) === false) break;
    return all;
  },
});
globalThis.$ = globalThis.jQuery = $;
