// Selectors, and markup to and from nodes: as much of each as pagers use.

const EMPTY_TAGS = /^(?:area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr)$/;
const SELECTOR_PART =
  /\s*([>,])\s*|(\s+)|([#.]?)((?:[\w\u0080-\uffff*-]|\\.)+)|\[\s*([\w:-]+)\s*(?:([~^$*]?)=\s*(?:"(.*?)"|'(.*?)'|([^\]]*?))\s*)?\]|:([\w-]+)/y;
const COMPARISONS = {
  '': (value, wanted) => value === wanted,
  '~': (value, wanted) => value.split(/\s+/).includes(wanted),
  '^': (value, wanted) => value.startsWith(wanted),
  $: (value, wanted) => value.endsWith(wanted),
  '*': (value, wanted) => value.includes(wanted),
};
const STATES = {
  checked: node => node.checked || node.selected,
  selected: node => node.selected,
  disabled: node => node.disabled,
  input: node => isField(node),
  hidden: node => node.type === 'hidden',
  'first-child': node => !node.previousElementSibling,
  'last-child': node => !node.nextElementSibling,
};

const attributeTest = (name, sign, wanted) => node => {
  const value = node.getAttribute(name);
  return value !== null && (wanted === undefined || COMPARISONS[sign](value, wanted));
};

// A selector that is not understood throws, so that the script counts as failed and not as idle.
function compileSelector(text) {
  const choices = [];
  let test = () => true;
  text = String(text).trim();
  for (let at = 0; at < text.length; at = SELECTOR_PART.lastIndex) {
    SELECTOR_PART.lastIndex = at;
    const part = SELECTOR_PART.exec(text);
    if (!part || (part[10] && !STATES[part[10]])) throw new SyntaxError(text);
    const before = test, word = part[4]?.replace(/\\(.)/g, '$1');
    if (part[1] === ',') {
      choices.push(before);
      test = () => true;
    } else if (part[1]) {
      test = node => !!node.parentElement && before(node.parentElement);
    } else if (part[2]) {
      test = node => lineage(node.parentElement).some(before);
    } else {
      const own = part[10] ? STATES[part[10]]
        : part[5] ? attributeTest(part[5], part[6], part[7] ?? part[8] ?? part[9])
        : part[3] === '#' ? attributeTest('id', '', word)
        : part[3] === '.' ? attributeTest('class', '~', word)
        : node => word === '*' || node._tag === word.toLowerCase();
      test = node => own(node) && before(node);
    }
  }
  choices.push(test);
  return node => choices.some(choice => choice(node));
}

const MARKUP_PART = /<!--[^]*?-->|<(\/?)([a-z][\w-]*)((?:"[^"]*"|'[^']*'|[^>])*)>|([^<]+|<)/gi;
const ATTRIBUTE = /([^\s=/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?/g;
const ENTITIES = {amp: '&', lt: '<', gt: '>', quot: '"', nbsp: '\xa0', raquo: '»', laquo: '«', rsaquo: '›', lsaquo: '‹'};

const unescaped = text =>
  text.replace(/&(?:#(x?[\da-f]+)|(\w+));/gi, (all, code, name) =>
    code ? String.fromCodePoint(Number('0' + code)) : (ENTITIES[name] ?? all));
const escaped = text => text.replace(/[&<"]/g, letter => `&#${letter.charCodeAt(0)};`);

function parseMarkup(markup) {
  const root = new Element('');
  let open = root;
  for (const [, closing, name, attributes, text] of String(markup).matchAll(MARKUP_PART)) {
    const tag = name?.toLowerCase();
    if (text) {
      adopt(open, new Text(unescaped(text)));
    } else if (closing) {
      open = lineage(open).find(node => node._tag === tag)?.parentNode ?? open;
    } else if (tag) {
      if (tag === open._tag && /^(?:a|li|option|td)$/.test(tag)) open = open.parentNode;
      const element = adopt(open, new Element(tag));
      for (const [, key, ...values] of attributes.matchAll(ATTRIBUTE)) {
        element.setAttribute(key, unescaped(values.find(value => value !== undefined) ?? ''));
      }
      if (!EMPTY_TAGS.test(tag)) open = element;
    }
  }
  return [...root.childNodes];
}

// With `numbered`, each element says by which number it can be pressed.
function serialize(node, numbered) {
  if (node instanceof Text) return escaped(node.data);
  const attributes = Object.entries(node._attributes).map(([name, value]) => ` ${name}="${escaped(value)}"`);
  const start = `<${node._tag}${numbered ? ` data-windrow="${node._number}"` : ''}${attributes.join('')}>`;
  if (EMPTY_TAGS.test(node._tag)) return start;
  const content = node._tag === 'script' ? node.textContent : node.childNodes.map(child => serialize(child, numbered)).join('');
  return `${start}${content}</${node._tag}>`;
}
