import { count, t } from "../shell/language";
import type { Reading } from "./useRun";

// Counts move at checkpoints, so a rate is taken over several readings.
const SPAN = 5;

export function Throughput({ readings }: { readings: Reading[] }) {
  const unit = readings.at(-1)?.pages ? "pages" : "rows";
  const rates = readings.slice(1).map((now, index) => {
    const then = readings[Math.max(0, index + 1 - SPAN)] ?? now;
    return Math.max(0, now[unit] - then[unit]) / (now.time - then.time || 1);
  });
  if (rates.length < 2 || !rates.some(Boolean)) return null;
  const [top, last] = [Math.max(...rates, 1), rates.at(-1) ?? 0];
  const line = rates
    .map((rate, index) => `${(100 * index) / (rates.length - 1)},${40 - (38 * rate) / top}`)
    .join(" ");
  const label = unit === "pages" ? t("Pages a second", "页/秒") : t("Rows a second", "行/秒");
  return (
    <div className="stat chart">
      <div>
        <small>{label}</small>
        <b>{last < 10 ? last.toFixed(1) : count(Math.round(last))}</b>
      </div>
      <svg viewBox="0 0 100 40" preserveAspectRatio="none" role="img" aria-label={label}>
        <polygon points={`0,40 ${line} 100,40`} />
        <polyline points={line} />
      </svg>
    </div>
  );
}
