// Forms and their fields.

const isField = node => /^(?:input|select|textarea|button)$/.test(node._tag);
const fieldsOf = form => descendants(document).filter(node => isField(node) && node.form === form);

// A field's name hides the form's own property of that name, as in a browser.
function withNamedFields(form) {
  const named = key => {
    if (typeof key !== 'string' || (key in form && !/^(?:action|method|target|id|name|title)$/.test(key))) return;
    const fields = fieldsOf(elements[form._number]);
    return /^\d+$/.test(key) ? fields[key] : fields.find(field => field.name === key || field.id === key);
  };
  return new Proxy(form, {
    get: (target, key, self) => named(key) ?? Reflect.get(target, key, self),
    has: (target, key) => key in target || !!named(key),
  });
}

// A form that starts between a table's rows is left empty by the parser, yet owns the fields after it.
function formAmongRows(field) {
  for (const table of lineage(field).filter(node => node._tag === 'table')) {
    const forms = table.querySelectorAll('table > form, tbody > form, tr > form');
    const form = forms.findLast(each => each._number < field._number);
    if (form) return form;
  }
  return null;
}

function entriesOf(form, submitter) {
  return fieldsOf(form).flatMap(field => {
    const {name, type} = field;
    if (field.disabled || (/^(?:submit|image|button|reset|file)$/.test(type) && field !== submitter)) return [];
    if (type === 'image') return ['x', 'y'].map(axis => [name ? `${name}.${axis}` : axis, '1']);
    if (!name || (/^(?:checkbox|radio)$/.test(type) && !field.checked)) return [];
    return field._tag === 'select' ? field.selectedOptions.map(option => [name, option.value]) : [[name, field.value]];
  });
}

function submit(form, submitter) {
  const setting = name => submitter?.getAttribute('form' + name) ?? form.getAttribute(name) ?? '';
  effects.request = {
    url: setting('action').trim(),
    post: setting('method').toLowerCase() === 'post',
    fields: entriesOf(form, submitter),
    charset: form.getAttribute('accept-charset'),
  };
}

function requestSubmit(form, submitter) {
  if (dispatch(form, 'submit')) submit(form, submitter);
}

for (const name of ['checked', 'disabled', 'selected']) {
  Object.defineProperty(Element.prototype, name, {
    get() { return this.hasAttribute(name); },
    set(on) {
      if (on && name === 'selected') for (const each of this.closest('select')?.options ?? []) each.selected = false;
      if (on) this.setAttribute(name, '');
      else this.removeAttribute(name);
    },
  });
}

Object.defineProperties(Element.prototype, Object.getOwnPropertyDescriptors({
  get form() {
    if (!isField(this)) return undefined;
    const named = this.getAttribute('form');
    return named ? document.getElementById(named) : (lineage(this).find(node => node._tag === 'form') ?? formAmongRows(this));
  },
  get elements() { return collection(fieldsOf(this)); },
  get type() { return this.getAttribute('type')?.toLowerCase() ?? {button: 'submit', input: 'text'}[this._tag] ?? ''; },
  set type(type) { this.setAttribute('type', type); },
  get options() { return this.querySelectorAll('option'); },
  get selectedOptions() {
    const chosen = this.options.filter(option => option.selected);
    return this.hasAttribute('multiple') ? chosen : chosen.length ? chosen.slice(-1) : this.options.slice(0, 1);
  },
  get selectedIndex() { return this.options.indexOf(this.selectedOptions[0]); },
  set selectedIndex(index) { this.options[index].selected = true; },
  get value() {
    if (this._tag === 'select') return this.selectedOptions[0]?.value ?? '';
    const unset = {textarea: () => this.textContent, option: () => this.innerText}[this._tag];
    return this.getAttribute('value') ?? unset?.() ?? (/^(?:checkbox|radio)$/.test(this.type) ? 'on' : '');
  },
  set value(value) {
    if (this._tag !== 'select') return this.setAttribute('value', value ?? '');
    const option = this.options.find(each => each.value === String(value));
    if (option) option.selected = true;
  },
  submit() { submit(this); },
  requestSubmit(submitter) { requestSubmit(this, submitter); },
}));
