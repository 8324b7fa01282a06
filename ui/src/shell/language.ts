const chosen = localStorage.getItem("language") ?? navigator.language;

export const language = chosen.toLowerCase().startsWith("zh") ? "zh" : "en";

/** The wording for the current reader. */
export const t = (en: string, zh: string) => (language === "zh" ? zh : en);

export function switchLanguage() {
  localStorage.setItem("language", language === "zh" ? "en" : "zh");
  location.reload();
}

export const count = (n: number) => n.toLocaleString("en");

export const rowCount = (n: number) => t(`${count(n)} ${n === 1 ? "row" : "rows"}`, `${count(n)} 行`);

export const pageCount = (n: number) => t(`${count(n)} ${n === 1 ? "page" : "pages"}`, `${count(n)} 页`);

export function duration(seconds: number) {
  if (seconds < 1) return `${Math.max(1, Math.round(seconds * 1000))} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} ${t("s", "秒")}`;
  const [minutes, rest] = [Math.floor(seconds / 60), Math.floor(seconds % 60)];
  return t(`${minutes} min ${rest} s`, `${minutes} 分 ${rest} 秒`);
}

export const moment = (time: number | string) =>
  new Date(time).toLocaleString(language, { dateStyle: "medium", timeStyle: "short" });
