import { Braces, Calendar, Hash, ToggleLeft, Type } from "lucide-react";
import { count, t } from "../shell/language";
import type { Column } from "./Grid";

const KINDS = {
  text: [Type, t("Text", "文字")],
  number: [Hash, t("Number", "数字")],
  date: [Calendar, t("Date or time", "日期或时间")],
  boolean: [ToggleLeft, t("Yes or no", "是或否")],
  json: [Braces, "JSON"],
} as const;

export function KindIcon({ column }: { column: Column }) {
  const [Icon, label] = KINDS[column.kind];
  return (
    <Icon size={13} className="muted">
      <title>{label}</title>
    </Icon>
  );
}

/** A header with nothing to edit. */
export function PlainHeader(props: Parameters<typeof Profile>[0]) {
  return (
    <>
      <div className="row">
        <KindIcon column={props.column} />
        <span className="name clip">{props.column.name}</span>
      </div>
      <Profile {...props} />
    </>
  );
}

/** A bar of the commonest values, then the others, then the empty cells; and the fill rate. */
export function Profile(props: { column: Column; height: number; onValue?: (value: string) => void }) {
  const { column, height, onValue } = props;
  const common = column.top.filter(({ times }) => times > 1 && times / height >= 0.03);
  const others = common.reduce((rest, { times }) => rest - times, column.filled);
  const rate = height ? Math.floor((100 * column.filled) / height) : 0;
  const about = t(
    `${count(column.filled)} of ${count(height)} filled, ${count(column.distinct)} distinct`,
    `${count(height)} 行中 ${count(column.filled)} 行有值，共 ${count(column.distinct)} 种`,
  );
  return (
    <div className="profile" title={about}>
      <span className="bar">
        {common.map(({ value, times }) => (
          <button
            key={value}
            type="button"
            tabIndex={-1}
            disabled={!onValue}
            style={{ flexGrow: times }}
            title={`${value} × ${count(times)}`}
            onClick={() => onValue?.(value)}
          />
        ))}
        {others > 0 && <i style={{ flexGrow: others }} />}
        {column.filled < height && <u style={{ flexGrow: height - column.filled }} />}
      </span>
      <small className={rate < 100 ? "gaps" : ""}>{rate}%</small>
    </div>
  );
}
