// The window around the page: its address, its clock, and a network that only takes notes.

let document, address, running; // `running` is the script element that is being run
let timers = [], clock = 0, timerCount = 0;
const written = new Map(); // what each script gave to document.write
const LONGEST_WAIT = 10000;

function navigate(url) {
  url = String(url).trim();
  if (/^javascript:/i.test(url)) (0, eval)(url.slice(11));
  else if (url[0] === '#') effects.asked ||= /\d/.test(url); // a route, which some script may act on
  else effects.request = {url};
}

class URLSearchParams {
  constructor(given = '') {
    // Pairs that no script sets keep their spelling, since it need not be UTF-8.
    this._pairs = typeof given === 'string' ? given.replace(/^\?/, '').split('&').filter(Boolean) : [];
    if (typeof given !== 'string') for (const pair of given[Symbol.iterator] ? given : Object.entries(given)) this.append(...pair);
  }
  static _read(pair) {
    const [name, ...value] = pair.replaceAll('+', ' ').split('=');
    return [name, value.join('=')].map(text => { try { return decodeURIComponent(text); } catch { return text; } });
  }
  [Symbol.iterator]() { return this._pairs.map(URLSearchParams._read).values(); }
  get(name) { return [...this].find(pair => pair[0] === name)?.[1] ?? null; }
  has(name) { return this.get(name) !== null; }
  append(name, value) { this._pairs.push(`${encodeURIComponent(name)}=${encodeURIComponent(value)}`); }
  delete(name) { this._pairs = this._pairs.filter(pair => URLSearchParams._read(pair)[0] !== name); }
  set(name, value) { this.delete(name), this.append(name, value); }
  toString() { return this._pairs.join('&'); }
}

class URL {
  constructor(url) {
    const parts = /^((\w+:)\/\/(?:[^/@]*@)?(([^/?#]*?)(?::(\d+))?))(?=[/?#]|$)([^?#]*)(\?[^#]*)?(#.*)?$/.exec(url);
    if (!parts && String(url)[0] === '/') return new URL(address.origin + url);
    [, this.origin, this.protocol, this.host, this.hostname, this.port = '', this.pathname, this.search = '', this.hash = ''] = parts;
  }
  get search() { return String(this.searchParams).replace(/^(?=.)/, '?'); }
  set search(text) { this.searchParams = new URLSearchParams(String(text)); }
  get href() { return this.origin + this.pathname + this.search + this.hash; }
  toString() { return this.href; }
}

const place = new Proxy({assign: navigate, replace: navigate, reload: () => navigate(address.href)}, {
  get: (methods, key) => methods[key] ?? address[key],
  set(_, key, value) {
    if (key === 'hash') navigate('#' + value);
    else navigate(key === 'href' ? value : Object.assign(new URL(address.href), {[key]: value}));
    return true;
  },
});

function ask() {
  effects.asked = true;
  const pending = new Promise(() => {});
  for (const name of ['done', 'fail', 'always', 'success', 'error']) pending[name] = () => pending;
  return pending;
}

function startTimer(work, wait, repeats, extra) {
  wait = Math.max(Number(wait) || 0, repeats ? 100 : 0);
  timers.push({id: ++timerCount, at: clock + wait, every: repeats && wait, work, extra});
  return timerCount;
}

function passTime() {
  const end = clock + LONGEST_WAIT;
  for (let rounds = 0; rounds < 200 && !effects.request; rounds++) {
    const timer = timers.sort((one, other) => one.at - other.at)[0];
    if (!timer || timer.at > end) break;
    clock = timer.at;
    if (timer.every) timer.at += timer.every;
    else timers.shift();
    attempt(() => (typeof timer.work === 'function' ? timer.work(...timer.extra) : (0, eval)(timer.work)));
  }
  timers = [];
}

function unknown(standIn) {
  effects.guessed ||= !effects.request;
  return standIn;
}

function storage() {
  const kept = new Map();
  return {getItem: key => kept.get(key) ?? unknown(null), setItem: (key, value) => kept.set(key, String(value)), removeItem: key => kept.delete(key)};
}

function openWindow(url, now) {
  address = new URL(url);
  const nothing = () => {}, stopTimer = id => { timers = timers.filter(timer => timer.id !== id); };
  const write = (...texts) => written.set(running, (written.get(running) ?? '') + texts.join(''));
  const withAttribute = (name, value) => descendants(document).filter(node => node.getAttribute(name) === String(value));
  document = Object.defineProperties(new Element('#document'), Object.getOwnPropertyDescriptors({
    write, writeln: write, referrer: '', URL: url, readyState: 'loading',
    get cookie() { return unknown(''); },
    set cookie(_) {},
    get currentScript() { return running; },
    get documentElement() { return this.children[0]; },
    get head() { return this.querySelector('head'); },
    get body() { return this.querySelector('body'); },
    get forms() { return this.getElementsByTagName('form'); },
    get all() { return this.getElementsByTagName('*'); },
    getElementById: id => withAttribute('id', id)[0] ?? null,
    getElementsByName: name => withAttribute('name', name),
    createElement: tag => new Element(tag.toLowerCase()),
    createTextNode: text => new Text(text),
    createDocumentFragment: () => new Element(''),
  }));
  for (const holder of [globalThis, document]) Object.defineProperty(holder, 'location', {get: () => place, set: navigate});
  // The same page must lead to the same request, or a retry would not find the answer that it kept.
  let seed = now % 2147483646 + 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  globalThis.Date = new Proxy(Date, {construct: (Real, given) => (given.length ? new Real(...given) : new Real(now))});
  Date.now = () => now;
  Object.assign(globalThis, {
    window: globalThis, self: globalThis, top: globalThis, parent: globalThis, document, URL, URLSearchParams,
    navigator: {userAgent: 'Mozilla/5.0 (Windows NT 10.0; Win64; x64)', appName: 'Netscape', platform: 'Win32', language: 'zh-CN'},
    screen: {width: 1920, height: 1080}, innerWidth: 1920, innerHeight: 1080,
    console: {log: nothing, info: nothing, warn: nothing, error: nothing},
    history: {back: nothing, go: nothing, pushState: nothing, replaceState: nothing},
    localStorage: storage(), sessionStorage: storage(),
    alert: nothing, scrollTo: nothing, confirm: () => false,
    open: url => (url && navigate(url), {location: place, focus: nothing}),
    fetch: ask,
    XMLHttpRequest: class { open() {} setRequestHeader() {} addEventListener() {} send() { ask(); } },
    setTimeout: (work, wait, ...extra) => startTimer(work, wait, false, extra),
    setInterval: (work, wait, ...extra) => startTimer(work, wait, true, extra),
    clearTimeout: stopTimer, clearInterval: stopTimer,
    addEventListener: (type, listener) => document.addEventListener(type, listener),
  });
}

function placeWritten() {
  for (const [script, markup] of written) script?.parentNode && script.insertAdjacentHTML('beforebegin', markup);
  written.clear();
}

// What sandbox.py calls. Data crosses as JSON.
globalThis.__windrow = {
  load({url, now, nodes}) {
    openWindow(url, now);
    for (const [parent, content, attributes] of nodes) {
      adopt(elements[parent], attributes ? new Element(content, attributes) : new Text(content));
    }
    for (const element of elements) {
      const formName = element._tag === 'form' && element.getAttribute('name');
      if (formName && !(formName in document)) document[formName] = element;
      for (const name of [formName, element.getAttribute('id')]) if (name && !(name in globalThis)) globalThis[name] = element;
    }
  },
  enter(number) {
    placeWritten();
    running = elements[number];
  },
  ready() {
    placeWritten();
    document.readyState = 'complete';
    for (const type of ['DOMContentLoaded', 'load']) dispatch(document, type, false);
    attempt(() => (globalThis.onload ?? (document.body && handlerOf(document.body, 'load')))?.call(globalThis));
  },
  press(number) {
    const target = elements[number], list = target._tag === 'option' && target.closest('select');
    effects = {};
    if (!list) return click(target);
    target.selected = true;
    dispatch(list, 'change');
  },
  type([number, text]) {
    elements[number].value = text;
    for (const type of ['input', 'change']) dispatch(elements[number], type);
  },
  sendForm(number) {
    effects = {};
    if (elements[number].form) requestSubmit(elements[number].form);
  },
  settle: () => (passTime(), effects),
  markup: () => serialize(document.documentElement, true),
};
