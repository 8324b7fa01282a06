// The functions and objects that Kettle and Hop give their scripts.
(function () {
  const { writeDate, readDate, writeNumber, readNumber } = windrow.masks;
  const unwrapped = (value) => (value instanceof Value ? value.value : value);
  const plain = (windrow.plain = (value) => (unwrapped(value) instanceof String ? String(unwrapped(value)) : unwrapped(value)));
  const TYPES = { String: "String", Float64: "Number", Decimal: "BigNumber", Boolean: "Boolean", Binary: "Binary" };
  const typeName = (type) => TYPES[type] || (/Int/.test(type) ? "Integer" : /Date/.test(type) ? "Date" : "String");

  // What a Java method returns: its split takes a pattern, and its replace changes every occurrence.
  class JavaString extends String {
    split(pattern) {
      const pieces = String(this).split(new RegExp(pattern));
      while (pieces.length > 1 && pieces.at(-1) === "") pieces.pop();
      return pieces;
    }
    replace = (old, by) => new JavaString(String(this).split(old).join(by));
    replaceAll = (pattern, by) => new JavaString(String(this).replace(new RegExp(pattern, "g"), by));
    matches = (pattern) => new RegExp(`^(?:${pattern})$`).test(this);
  }
  String.prototype.equals = function (other) { return String(this) === plain(other); };
  String.prototype.equalsIgnoreCase = function (other) { return this.toLowerCase() === String(other).toLowerCase(); };
  String.prototype.contains = String.prototype.includes;
  Number.prototype.intValue = Number.prototype.longValue = function () { return Math.trunc(this); };

  // A field in compatibility mode. Most of its methods change it in place.
  class Value {
    constructor(value) { this.value = value; }
    Clone() { return new Value(this.value); }
    isNull() { return this.value === null || this.value === ""; }
    getString() { return this.value === null ? null : new JavaString(this); }
    getNumber() { return Number(this.value); }
    getInteger() { return Math.round(this.getNumber()); }
    getDate() { return this.value; }
    getBoolean() { return windrow.converted(this.value, "", "boolean") === true; }
    toString() { return this.value instanceof Date ? writeDate(this.value) : String(this.value); }
    setValue(value) { this.value = plain(value); return this; }
    setNull() { return this.setValue(null); }
  }
  const changes = {
    substr: (text, from, to) => text.substring(from, to),
    rightstr: (text, size) => text.slice(Math.max(0, text.length - size)),
    leftstr: (text, size) => text.slice(0, size),
    replace: (text, old, by) => text.split(old).join(by),
    trim: (text) => text.trim(),
    upper: (text) => text.toUpperCase(),
    lower: (text) => text.toLowerCase(),
    plus: (value, other) => value + other,
    minus: (value, other) => value - other,
    multiply: (value, other) => value * other,
    divide: (value, other) => value / other,
    add_days: (date, days) => dateAdd(date, "d", days),
    str2num: readNumber, num2str: writeNumber, str2dat: readDate, dat2str: writeDate,
  };
  for (const [name, change] of Object.entries(changes)) {
    Value.prototype[name] = function (...given) {
      return this.value === null ? this : this.setValue(change(this.value, ...given.map(plain)));
    };
  }

  const UNITS = { y: "FullYear", m: "Month", d: "Date", w: "Date", hh: "Hours", mi: "Minutes", ss: "Seconds" };
  function dateAdd(date, unit, amount) {
    const made = new Date(date), part = UNITS[(unit = unit.toLowerCase())];
    if (!part) throw new Error(`dateAdd does not take "${unit}"`);
    made["set" + part](made["get" + part]() + Math.trunc(amount) * (unit === "w" ? 7 : 1));
    if ("ym".includes(unit) && made.getDate() !== date.getDate()) made.setDate(0); // the month is shorter
    return made;
  }
  const wall = (date) => date - date.getTimezoneOffset() * 60000;
  function dateDiff(from, to, unit) {
    const years = to.getFullYear() - from.getFullYear();
    const size = { d: 864e5, w: 6048e5, hh: 36e5, mi: 6e4, ss: 1e3 }[(unit = unit.toLowerCase())];
    if (unit === "y" || unit === "m") return unit === "y" ? years : years * 12 + to.getMonth() - from.getMonth();
    if (!size) throw new Error(`dateDiff does not take "${unit}"`);
    return Math.trunc((wall(to) - wall(from)) / size);
  }
  function truncDate(date, level) {
    const parts = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds"].map((part) => date["get" + part]());
    return new Date(...parts.slice(0, 6 - level), ...(level === 5 ? [0] : []));
  }
  const dayOfYear = (date) => Math.round((wall(truncDate(date, 3)) - Date.UTC(date.getFullYear(), 0, 0)) / 864e5);
  const week = (date) => Math.ceil(dayOfYear(dateAdd(date, "d", 6 - date.getDay())) / 7);
  const escapes = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };

  // Each gives null for a null first value.
  const functions = {
    trim: (text) => String(text).trim(),
    ltrim: (text) => String(text).trimStart(),
    rtrim: (text) => String(text).trimEnd(),
    upper: (text) => String(text).toUpperCase(),
    lower: (text) => String(text).toLowerCase(),
    initCap: (text) => String(text).replace(/(?<!\S)\S/g, (letter) => letter.toUpperCase()),
    lpad: (text, fill, size) => String(text).padStart(size, fill),
    rpad: (text, fill, size) => String(text).padEnd(size, fill),
    fillString: (fill, size) => String(fill).repeat(size),
    substr: (text, from, size) => String(text).substr(from, size),
    indexOf: (text, part, from) => String(text).indexOf(part, from),
    startsWith: (text, part) => String(text).startsWith(part),
    endsWith: (text, part) => String(text).endsWith(part),
    getDigitsOnly: (text) => String(text).replace(/\D/g, ""),
    removeDigits: (text) => String(text).replace(/\d/g, ""),
    removeCRLF: (text) => String(text).replace(/[\r\n]/g, ""),
    getOcuranceString: (text, part) => String(text).split(part).length - 1,
    escapeXml: (text) => String(text).replace(/[&<>"']/g, (sign) => escapes[sign]),
    escapeSQL: (text) => String(text).replaceAll("'", "''"),
    protectXMLCDATA: (text) => `<![CDATA[${text}]]>`,
    replace(text, ...pairs) {
      for (let at = 0; at < pairs.length; at += 2) text = String(text).replace(new RegExp(pairs[at], "g"), pairs[at + 1]);
      return text;
    },
    isRegExp: (text, ...patterns) => patterns.findIndex((each) => new JavaString(text).matches(each)) + 1 || -1,
    abs: Math.abs, ceil: Math.ceil, floor: Math.floor,
    trunc: (value) => (value instanceof Date ? truncDate(value, 3) : Math.floor(value)),
    str2num: (text, mask) => readNumber(text, mask),
    num2str: (number, mask) => writeNumber(number, mask),
    str2date: (text, mask) => readDate(text, mask),
    date2str: (date, mask) => writeDate(date, mask),
    year: (date) => date.getFullYear(),
    month: (date) => date.getMonth(),
    quarter: (date) => Math.floor(date.getMonth() / 3) + 1,
    isWorkingDay: (date) => date.getDay() % 6 !== 0,
    getDayNumber: (date, of) => ({ y: dayOfYear(date), m: date.getDate(), w: date.getDay() + 1, wm: Math.ceil(date.getDate() / 7) })[of],
    week, dateAdd, dateDiff, truncDate,
  };
  for (const [name, run] of Object.entries(functions)) {
    globalThis[name] = (...given) => (plain(given[0]) == null ? null : run(...given.map(plain)));
  }

  const setHere = (name, value) => void (windrow.set[name] = windrow.variables[name] = String(plain(value)));
  function setVariable(name, value) {
    setHere(name, value);
    windrow.shared[name] = windrow.set[name];
  }
  const log = (...parts) => void windrow.log.push(String(parts.at(-1)));
  const holder = { getVariable, setVariable: setHere };
  const self = { getTrans: () => holder, getPipeline: () => holder };
  const meta = (names) => ({
    size: () => names.length,
    getFieldNames: () => [...names],
    indexOfValue: (name) => names.findIndex((each) => each.toLowerCase() === String(name).toLowerCase()),
    getValueMeta: (at) => ({ getName: () => names[at], getTypeDesc: () => typeName(windrow.types[at]) }),
  });
  const outputNames = () => [...new Set([...windrow.names, ...Object.keys(windrow.results)])];
  function whole(text, radix) {
    if (Number.isNaN(parseInt(text, radix))) throw new Error(`"${text}" is no number`);
    return parseInt(text, radix);
  }
  const uuid = () => "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (mark) =>
    Math.floor(mark === "x" ? Math.random() * 16 : 8 + Math.random() * 4).toString(16));
  const integers = { valueOf: whole, parseInt: whole, parseLong: whole };
  const java = {
    util: { Date, UUID: { randomUUID: uuid } },
    lang: { Integer: integers, Long: integers, Double: { valueOf: Number, parseDouble: Number }, Math },
  };
  let extra = [], given = [], wrapped = [];
  Object.assign(globalThis, {
    java, Packages: { java }, _step_: self, _transform_: self, setVariable,
    writeToLog: log, Alert: log, print: log, println: log,
    isEmpty: (value) => plain(value) == null || plain(value) === "",
    isNum: (value) => plain(value) !== null && !Number.isNaN(Number(plain(value))),
    isDate: (value) => plain(value) instanceof Date,
    decode(value, ...pairs) {
      const at = pairs.findIndex((each, at) => at % 2 === 0 && at + 1 < pairs.length && each == plain(value));
      return at >= 0 ? pairs[at + 1] : pairs.length % 2 ? pairs.at(-1) : value;
    },
    getProcessCount: (kind) => ({ r: windrow.count, w: windrow.written })[kind] || 0,
    getInputRowMeta: () => meta(windrow.names),
    getOutputRowMeta: () => meta(outputNames()),
    createRowCopy: (size) => Array.from({ length: size }, (_, at) => given[at] ?? null),
    putRow: (row) => void extra.push([...row]),
  });
  const STATES = { CONTINUE: 0, SKIP: 1, ABORT: -1, ERROR: -2 };
  for (const [name, state] of Object.entries(STATES)) globalThis[name + "_TRANSFORMATION"] = globalThis[name + "_PIPELINE"] = state;

  windrow.enter = function (names, row) {
    [extra, given, globalThis.row] = [[], row, [...row]];
    wrapped = windrow.wraps ? row.map((value) => new Value(value)) : row;
    names.forEach((name, at) => (globalThis[name] = wrapped[at]));
  };
  windrow.skips = function () {
    const state = globalThis.trans_Status || globalThis.pipeline_Status || 0;
    if (state === STATES.ERROR) throw new Error("the script set its status to ERROR");
    windrow.aborted = state === STATES.ABORT;
    return state !== STATES.CONTINUE;
  };
  // The rows that putRow made come first. Changes to `row`, or to a field's Value, are kept.
  windrow.leave = function (record) {
    const changed = (values, names) => Object.fromEntries(names.flatMap((name, at) => {
      const type = windrow.results[name]?.[1];
      if (type) return [[name, windrow.converted(values[at], name, type)]];
      return plain(values[at]) === given[at] ? [] : [[name, plain(values[at]) ?? null]];
    }));
    const own = windrow.wraps ? wrapped : Array.isArray(globalThis.row) ? globalThis.row : given;
    return [...extra.map((row) => changed(row, outputNames())), record && { ...changed(own, windrow.names), ...record }];
  };

  windrow.ofJob = function ({ rows }) {
    const read = (row, convert) => (name, otherwise) => (row[name] == null ? otherwise : convert(row[name]));
    const listed = rows.map((row) => ({ getString: read(row, String), getInteger: read(row, Number), getNumber: read(row, Number) }));
    const job = { getVariable, setVariable };
    const list = Object.assign([...listed], { size: () => listed.length, get: (at) => listed[at] });
    return { rows: listed, parent_job: job, parent_workflow: job, previous_result: { getRows: () => list, getNrErrors: () => errors } };
  };
})();
