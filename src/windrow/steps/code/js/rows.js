// Runs a user's script for rows. Scripts are evaluated globally, so their variables last.
var windrow = (function () {
  const globally = eval;
  const self = { variables: {}, log: [], set: {}, shared: {}, count: 0, written: 0, aborted: false };
  // A dialect replaces these.
  self.enter = (names, row) => names.forEach((name, at) => (globalThis[name] = row[at]));
  self.leave = (record) => [record];
  self.plain = (value) => value;

  const readers = {
    text: String,
    binary: String,
    boolean: (value) => (typeof value === "string" ? /^(y|yes|true|1)$/i.test(value) : Boolean(value)),
    datetime: (value) => (typeof value === "string" ? NaN : new Date(value)),
    integer: (value) => (Math.abs(value) < 2 ** 63 ? Math.trunc(value) : NaN),
  };

  self.converted = function (value, variable, type) {
    value = self.plain(value);
    if (value === undefined || value === null || (value === "" && type !== "text")) return null;
    const made = (readers[type] || Number)(value);
    if (typeof made === "string" || Number.isFinite(Number(made))) return made;
    throw new TypeError(`${variable} is ${value}, which is no ${type}`);
  };

  function record() {
    const made = {};
    for (const [name, [variable, type]] of Object.entries(self.results)) {
      if (!(variable in globalThis)) globally(variable); // one made by let, or else a ReferenceError
      made[name] = self.converted(variable in globalThis ? globalThis[variable] : globally(variable), variable, type);
    }
    return made;
  }

  function runRow(row) {
    if (self.aborted) return [];
    try {
      self.enter(self.names, row);
      if (self.count++ === 0) globally(self.first);
      globally(self.script);
      const made = self.leave(self.skips() ? null : record(), row).filter(Boolean);
      self.written += made.length;
      return made;
    } catch (error) {
      return String(error);
    }
  }
  self.skips = () => false;

  const functions = {
    prepare(first, script, results, wraps) {
      Object.assign(self, { first, script, results, wraps });
      new Function(first), new Function(script); // a syntax error ends the run, and not just each row
    },
    know: (variables) => void (self.variables = variables),
    run(names, types, rows) {
      Object.assign(self, { names, types });
      return rows.map(runRow);
    },
    finish: (script) => void (self.count && globally(script)),
    evaluate(script, globals) {
      Object.assign(globalThis, globals, self.ofJob ? self.ofJob(globals) : {});
      return self.plain(globally(script)) === true;
    },
  };

  function encoded(key, value) {
    const date = this[key];
    if (!(date instanceof Date)) return value;
    const day = [date.getFullYear(), date.getMonth() + 1, date.getDate()];
    return { $date: [...day, date.getHours(), date.getMinutes(), date.getSeconds(), date.getMilliseconds() * 1000] };
  }

  self.call = function (name, json) {
    const given = JSON.parse(json, (key, value) => (value && value.$date ? new Date(value.$date) : value));
    const result = functions[name](...given);
    const { log, set, shared, aborted } = self;
    Object.assign(self, { log: [], set: {}, shared: {} });
    return JSON.stringify({ result, log, set, shared, aborted }, encoded);
  };

  globalThis.getVariable = (name, otherwise = null) => {
    const value = self.variables[name];
    return value === undefined || value === "${" + name + "}" ? otherwise : value;
  };
  return self;
})();
