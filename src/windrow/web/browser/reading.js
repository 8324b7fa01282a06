// One frame's markup, with what its shadow trees show. Returns null if the browser's own markup will do.
({framed, hasFrames, numbered}) => {
  if (!framed && !hasFrames && !numbered && ![...document.querySelectorAll('*')].some(each => each.shadowRoot)) return null;
  // Nothing loads or runs in a document that has no window.
  const inert = document.implementation.createHTMLDocument('');
  const originals = (window.__windrowElements = []);

  function shown(node) {
    if (node.localName === 'slot' && node.assignedNodes?.().length) return node.assignedNodes();
    if (!node.shadowRoot) return node.childNodes;
    return [...node.shadowRoot.childNodes, ...[...node.childNodes].filter(child => !child.assignedSlot)];
  }

  function copyInto(parent, node) {
    if (node.nodeType !== Node.ELEMENT_NODE) return parent.append(inert.importNode(node));
    if (framed && node.localName === 'base') return;
    // A parser would drop whatever follows a frameset.
    const standIn = {frameset: 'div', frame: 'iframe'}[node.localName];
    const copy = standIn ? inert.createElement(standIn) : inert.importNode(node, node.localName === 'template');
    if (standIn) for (const each of node.attributes) copy.setAttributeNode(inert.importNode(each));
    if (node.type === 'password') copy.removeAttribute('value');
    if (numbered) copy.setAttribute('data-windrow', `${numbered}-${originals.push(node) - 1}`);
    for (const name of framed ? ['href', 'src'] : []) {
      if (/^[^#]/.test(node.getAttribute(name) ?? '') && typeof node[name] === 'string') copy.setAttribute(name, node[name]);
    }
    const into = node.localName === 'slot' ? parent : parent.appendChild(copy);
    if (node.localName !== 'template') for (const child of shown(node)) copyInto(into, child);
  }

  const holder = inert.createElement('div'), root = framed ? document.body : document.documentElement;
  if (root) copyInto(holder, root);
  return framed ? (holder.firstChild?.innerHTML ?? '') : holder.innerHTML;
}
