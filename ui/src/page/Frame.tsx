import { useEffect, useRef, useState } from "react";
import { useSize } from "../kit/useSize";
import { t } from "../shell/language";

const NUMBER = "data-windrow";
const MARK = "data-windrow-mark";
const HOVER = "data-windrow-hover";
const SMALLEST_SCALE = 0.55;
const STYLE = `
[${MARK}~=record] { outline: 1px dashed #0d9488 !important; outline-offset: -1px }
[${MARK}~=field] { box-shadow: inset 0 0 0 999px #14b8a62b !important; outline: 1px solid #14b8a699 !important }
[${MARK}~=focus] { box-shadow: inset 0 0 0 999px #fbbf2459 !important; outline: 2px solid #d97706 !important }
[${HOVER}] { outline: 2px solid #2563eb !important; cursor: crosshair !important }`;

export type Marks = Partial<Record<"record" | "field" | "focus", (number | null | undefined)[]>>;

export interface Pointed {
  number: number;
  /** The numbers of the element and its ancestors. */
  lineage: number[];
  link?: number;
  x: number;
  y: number;
}

const numberOf = (element: Element) => Number(element.getAttribute(NUMBER));
const elementAt = (event: Event) => (event.target as Element).closest?.(`[${NUMBER}]`);

/** A fetched page. Its sandbox allows no scripts, forms or navigation; we reach into it from outside. */
export function Frame(props: {
  html: string;
  marks: Marks;
  scrollTo?: number | null;
  onPoint?: (at: Pointed) => void;
}) {
  const { html, marks, scrollTo, onPoint } = props;
  const box = useRef<HTMLDivElement>(null);
  const frame = useRef<HTMLIFrameElement>(null);
  const size = useSize(box);
  const [page, setPage] = useState<Document | null>(null);
  const [natural, setNatural] = useState(0);
  const scale = Math.min(1, Math.max(SMALLEST_SCALE, size.width / Math.max(natural, 640)));
  const measure = () => setNatural(frame.current?.contentDocument?.documentElement?.scrollWidth ?? 0);

  // The load event waits for every picture, and a slow site's may never come.
  useEffect(() => {
    const timer = setInterval(() => {
      const inner = frame.current?.contentDocument;
      if (!html || inner?.URL !== "about:srcdoc" || inner.readyState === "loading") return;
      clearInterval(timer);
      inner.head.append(Object.assign(inner.createElement("style"), { textContent: STYLE }));
      setPage(inner);
    }, 20);
    return () => clearInterval(timer);
  }, [html]);

  useEffect(() => {
    if (!page) return;
    const listening = new AbortController();
    const on = (
      type: "click" | "auxclick" | "mouseover" | "mouseout",
      listener: (event: MouseEvent) => void,
    ) => page.addEventListener(type, listener, { capture: true, signal: listening.signal });
    on("auxclick", (event) => event.preventDefault());
    on("mouseover", (event) => onPoint && elementAt(event)?.setAttribute(HOVER, ""));
    on("mouseout", (event) => elementAt(event)?.removeAttribute(HOVER));
    on("click", (event) => {
      event.preventDefault();
      const element = elementAt(event);
      if (!element || element.matches("html, body")) return;
      const lineage = [];
      for (let each: Element | null = element; each; each = each.parentElement) lineage.push(numberOf(each));
      const link = element.closest("a[href]");
      const [x, y] = [event.clientX * scale, event.clientY * scale];
      onPoint?.({ number: numberOf(element), lineage, link: link ? numberOf(link) : undefined, x, y });
    });
    return () => listening.abort();
  }, [page, onPoint, scale]);

  useEffect(() => {
    const wanted = new Map<number | null | undefined, string>();
    for (const [look, numbers] of Object.entries(marks))
      for (const number of numbers) wanted.set(number, `${wanted.get(number) ?? ""} ${look}`);
    for (const element of page?.querySelectorAll(`[${NUMBER}]`) ?? []) {
      const look = wanted.get(numberOf(element));
      if (!look) element.removeAttribute(MARK);
      else if (element.getAttribute(MARK) !== look) element.setAttribute(MARK, look);
    }
  }, [page, marks]);

  // A new size moves the element too.
  useEffect(() => {
    const [place, view] = [
      page?.querySelector(`[${NUMBER}="${scrollTo}"]`)?.getBoundingClientRect(),
      page?.defaultView,
    ];
    if (place && view && (place.top < 0 || place.top > view.innerHeight - 80))
      view.scrollBy({ top: place.top - view.innerHeight / 4, behavior: "instant" });
  }, [page, scrollTo, size.width, size.height, natural]);

  return (
    <div ref={box} className="frame">
      <iframe
        ref={frame}
        title={t("The fetched page", "抓取到的页面")}
        sandbox="allow-same-origin"
        srcDoc={html}
        onLoad={measure}
        style={{ width: size.width / scale, height: size.height / scale, transform: `scale(${scale})` }}
      />
    </div>
  );
}
