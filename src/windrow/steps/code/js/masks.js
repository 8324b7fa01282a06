// Java's date and number masks, for scripts. A letter that is not here is an error.
windrow.masks = (function () {
  const MONTHS = "January February March April May June July August September October November December".split(" ");
  const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
  const TOKEN = /'([^']*)'|([A-Za-z])\2*/g;
  const DEFAULT = "yyyy/MM/dd HH:mm:ss.SSS";
  const refuse = (token) => {
    throw new Error(`"${token}" in a mask is not supported`);
  };

  function writeDate(date, mask = DEFAULT) {
    const numbers = {
      y: date.getFullYear(), M: date.getMonth() + 1, d: date.getDate(), H: date.getHours(),
      h: date.getHours() % 12 || 12, m: date.getMinutes(), s: date.getSeconds(), S: date.getMilliseconds(),
    };
    return mask.replace(TOKEN, (token, quoted, letter) => {
      if (!letter) return quoted || "'";
      const word = letter === "E" ? DAYS[date.getDay()] : token.startsWith("MMM") && MONTHS[date.getMonth()];
      if (word) return token.length > 3 ? word : word.slice(0, 3);
      if (letter === "a") return date.getHours() < 12 ? "AM" : "PM";
      if (!(letter in numbers)) refuse(token);
      return String(token === "yy" ? numbers.y % 100 : numbers[letter]).padStart(token.length, "0");
    });
  }

  function readDate(text, mask = DEFAULT) {
    const tokens = [];
    const literal = (piece) => piece.replace(/[^\w ]/g, "\\$&");
    const pattern = mask.replace(/'([^']*)'|([A-Za-z])\2*|[^]/g, (token, quoted, letter, at) => {
      if (!letter) return literal(quoted ?? token);
      if (!"yMdHhmsSaE".includes(letter)) refuse(token);
      tokens.push(token);
      if (/^(MMM|a|E)/.test(token)) return "([A-Za-z]+)";
      return /[A-Za-z]/.test(mask[at + token.length] || "") ? `(\\d{1,${token.length}})` : " *(\\d+)";
    });
    const found = new RegExp("^" + pattern).exec(text);
    if (!found) throw new Error(`"${text}" does not fit the mask ${mask}`);
    const parts = { y: 1970, M: 1, d: 1, H: 0, m: 0, s: 0, S: 0 };
    const first = new Date().getFullYear() - 80;
    tokens.forEach((token, at) => {
      const value = found[at + 1];
      if (token.startsWith("MMM")) parts.M = MONTHS.findIndex((name) => new RegExp("^" + value, "i").test(name)) + 1 || NaN;
      else if (token === "yy" && value.length === 2) parts.y = first + ((Number(value) - (first % 100) + 100) % 100);
      else parts[token[0]] = token[0] === "a" ? /p/i.test(value) : Number(value);
    });
    const hour = "h" in parts ? (parts.h % 12) + (parts.a ? 12 : 0) : parts.H;
    return new Date(parts.y, parts.M - 1, parts.d, hour, parts.m, parts.s, parts.S);
  }

  function writeNumber(number, mask = "#,##0.###", decimal = ".", group = ",") {
    const [, prefix, whole, fraction = "", suffix] = /^([^0#,.]*)([0#,]*)(?:\.([0#]*))?([^;E]*)(?:;.*)?$/.exec(mask) || refuse(mask);
    const zeros = (piece) => piece.replace(/[^0]/g, "").length;
    const least = zeros(whole + fraction) ? zeros(whole) : 1;
    const options = { useGrouping: false, roundingMode: "halfEven", minimumFractionDigits: zeros(fraction) };
    const scaled = Math.abs(number) * ((prefix + suffix).includes("%") ? 100 : 1);
    let [digits, rest] = scaled.toLocaleString("en-US", { ...options, maximumFractionDigits: fraction.length }).split(".");
    digits = digits.replace(/^0/, "").padStart(least, "0") || (rest ? "" : "0");
    if (whole.includes(",")) digits = digits.replace(new RegExp(`\\B(?=(\\d{${whole.split(",").pop().length}})+$)`, "g"), group);
    return (number < 0 ? "-" : "") + prefix + digits + (rest ? decimal + rest : "") + suffix;
  }

  function readNumber(text, mask = "", decimal = ".", group = ",") {
    const prefix = /^[^0#,.]*/.exec(mask)[0];
    const bare = String(text).trim().replace(prefix, "");
    const digits = (group === decimal ? bare : bare.replaceAll(group, "")).replace(decimal, ".");
    if (Number.isNaN(parseFloat(digits))) throw new Error(`"${text}" is no number`);
    return parseFloat(digits) / (mask.includes("%") ? 100 : 1);
  }

  return { writeDate, readDate, writeNumber, readNumber };
})();
