import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, got, type Schemas } from "../api/client";
import { Button } from "../kit/Button";
import { Dialog, Labelled } from "../kit/Dialog";
import { Loading, Notice } from "../kit/States";
import { count, t } from "../shell/language";
import { useEditor } from "./context";
import { asking, useStopOnLeaving } from "./questions";
import { literal } from "./steps";

type Group = Schemas["Group"];

interface Verdict {
  accepted: boolean;
  name: string;
  /** The values of the group that stay as they are. */
  spared: string[];
}

const LEVELS: [number, string][] = [
  [1, t("Only in case, width, spaces and punctuation", "仅大小写、全半角、空格和标点不同")],
  [0.94, t("Very alike", "非常相近")],
  [0.85, t("Alike", "比较相近")],
  [0.75, t("Somewhat alike", "有些相近")],
  [0.6, t("Remotely alike", "略微相近")],
];
const PAGE = 50;

/** A verdict holds for just these values, so none carries over to a group that has grown. */
const keyOf = ({ values }: Group) => JSON.stringify(values.map(({ value }) => value));

export function SimilarDialog({ column: given }: { column?: string }) {
  const editor = useEditor();
  const columns = (editor.preview.data?.table?.columns ?? []).filter(({ kind }) => kind === "text");
  const [chosen, setChosen] = useState(given);
  const column = (columns.find(({ name }) => name === chosen) ?? columns[0])?.name ?? "";
  const [similarity, setSimilarity] = useState(0.85);
  const [fetchAll, setFetchAll] = useState(false);
  const [verdicts, setVerdicts] = useState<Record<string, Verdict>>({});
  const [shown, setShown] = useState(PAGE);
  const body = { request: asking(editor), question: { column, similarity, fetch_all: fetchAll } };
  const { data, error, isFetching } = useQuery({
    queryKey: ["similar", editor.doc.version, body],
    queryFn: ({ signal }) => got(api.POST("/api/preview/similar", { body, signal })),
    enabled: !!column && !editor.preview.busy,
    staleTime: Infinity,
    gcTime: 0,
  });
  useStopOnLeaving(editor, isFetching);

  const groups = data?.groups ?? [];
  const verdictOf = (group: Group) =>
    verdicts[keyOf(group)] ?? { accepted: false, name: group.values[0]?.value ?? "", spared: [] };
  function judge(some: Group[], change: Partial<Verdict>) {
    const judged = some.map((group) => [keyOf(group), { ...verdictOf(group), ...change }]);
    setVerdicts({ ...verdicts, ...Object.fromEntries(judged) });
  }
  const changes = groups.flatMap((group) => {
    const { accepted, name, spared } = verdictOf(group);
    const merged = group.values.filter(({ value }) => accepted && value !== name && !spared.includes(value));
    return merged.map((each) => ({ ...each, name }));
  });
  const cells = count(changes.reduce((sum, { times }) => sum + times, 0));
  function merge() {
    const values = Object.fromEntries(changes.map(({ value, name }) => [literal(value), literal(name)]));
    return editor.insert([{ name: "map_values", options: { column, values } }]);
  }
  return (
    <Dialog
      wide
      title={t("Merge similar values", "合并相近的值")}
      onClose={() => editor.setPanel(null)}
      aside={
        data && <small role="status">{t(`${cells} cell(s) will change`, `将修改 ${cells} 个单元格`)}</small>
      }
      submit={{
        label: t("Merge the accepted", "合并已接受的组"),
        action: merge,
        disabled: !changes.length || changes.some(({ name }) => !name.trim()),
      }}
    >
      <div className="pairs">
        <Labelled label={t("Column", "列")}>
          <select
            value={column}
            onChange={(event) => {
              setChosen(event.target.value);
              setVerdicts({});
            }}
          >
            {columns.map(({ name }) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
        </Labelled>
        <Labelled label={t("How alike", "相近程度")}>
          <select value={similarity} onChange={(event) => setSimilarity(Number(event.target.value))}>
            {LEVELS.map(([level, label]) => (
              <option key={level} value={level}>
                {label}
              </option>
            ))}
          </select>
        </Labelled>
      </div>
      {!column && <Notice tone="info">{t("The table has no column of text.", "表中没有文字列。")}</Notice>}
      {error && <Notice tone="bad">{error.message}</Notice>}
      {isFetching && <Loading>{t("Comparing the values…", "正在比较各个值…")}</Loading>}
      {data && !data.whole && (
        <Notice
          tone="warn"
          action={
            !fetchAll && (
              <Button onClick={() => setFetchAll(true)}>{t("Fetch all pages", "抓取全部页面")}</Button>
            )
          }
        >
          {t("These are only the sample's values.", "这里只比较了样本中的值。")}
        </Notice>
      )}
      {data && (
        <div className="row">
          <span className="grow muted">{outcome(data)}</span>
          <Button disabled={!groups.length} onClick={() => judge(groups, { accepted: true })}>
            {t("Accept all", "全部接受")}
          </Button>
          <Button disabled={!groups.length} onClick={() => judge(groups, { accepted: false })}>
            {t("Refuse all", "全部拒绝")}
          </Button>
        </div>
      )}
      {groups.length > 0 && (
        <div className="groups">
          {groups.slice(0, shown).map((group) => (
            <Proposal
              key={keyOf(group)}
              group={group}
              verdict={verdictOf(group)}
              onChange={(change) => judge([group], change)}
            />
          ))}
          {groups.length > shown && (
            <Button look="quiet" onClick={() => setShown(shown + PAGE)}>
              {t("Show more", "显示更多")}
            </Button>
          )}
        </div>
      )}
    </Dialog>
  );
}

function outcome({ groups, more, cells }: Schemas["Similar"]) {
  const [found, among] = [count(groups.length + more), count(cells)];
  const largest = t(
    ` The ${count(groups.length)} largest are listed.`,
    `这里列出最大的 ${count(groups.length)} 组。`,
  );
  return (
    t(`${found} group(s) among ${among} cells.`, `在 ${among} 个单元格中找到 ${found} 组。`) +
    (more ? largest : "")
  );
}

function Proposal(props: { group: Group; verdict: Verdict; onChange: (change: Partial<Verdict>) => void }) {
  const { group, onChange } = props;
  const { accepted, name, spared } = props.verdict;
  const toggle = (value: string) =>
    onChange({
      spared: spared.includes(value) ? spared.filter((each) => each !== value) : [...spared, value],
    });
  return (
    <fieldset aria-label={group.values[0]?.value} className={accepted ? "accepted" : ""}>
      <label className="row">
        <input type="checkbox" checked={accepted} onChange={() => onChange({ accepted: !accepted })} />
        {t("Accept", "接受")}
      </label>
      <div>
        {group.values.map(({ value, times }) => (
          <div key={value} className="row">
            <input
              type="checkbox"
              aria-label={t(`Include ${value}`, `包含 ${value}`)}
              disabled={!accepted}
              checked={accepted && !spared.includes(value)}
              onChange={() => toggle(value)}
            />
            <button
              type="button"
              className="link"
              title={t("Use this spelling", "采用这种写法")}
              onClick={() => onChange({ name: value, accepted: true })}
            >
              {value}
            </button>
            <small>{count(times)}</small>
          </div>
        ))}
      </div>
      <span className="muted">→</span>
      <input
        aria-label={t("Merge into", "合并为")}
        required={accepted}
        value={name}
        onChange={(event) => onChange({ name: event.target.value, accepted: true })}
        onKeyDown={(event) =>
          event.key === "Enter" && !event.nativeEvent.isComposing && event.preventDefault()
        }
      />
    </fieldset>
  );
}
