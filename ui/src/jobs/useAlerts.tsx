import { Bell, Pencil, Plus, Send, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { api, got, type Schemas } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { Labelled } from "../kit/Dialog";
import { tell } from "../kit/toast";
import { t } from "../shell/language";
import { useAddress } from "../workspace/useAddress";

type Alert = Schemas["NewAlert"] | Schemas["KeptAlert"];
type Stored = Schemas["AlertForm"];
type Ending = NonNullable<Alert["on"]>[number];
/** Whose the stored alerts are. */
type Owner = { schedule?: string; job?: string };

const ENDINGS: [Ending, string][] = [
  ["failed", t("Failed", "运行失败")],
  ["incomplete", t("Incomplete", "不完整")],
  ["interrupted", t("Interrupted", "被中断")],
  ["complete", t("Complete", "顺利完成")],
];

/** A schedule's or a job's alerts. Those that are stored are known by their place, as they hold credentials. */
export function useAlerts(stored: Stored[], owner: Owner) {
  // By a number, which for a stored one is its place. Null while it is blank.
  const [first] = useState<[number, Alert | null][]>(
    stored.length ? stored.map((_, kept) => [kept, { kept }]) : [[0, null]],
  );
  const [listed, setListed] = useState(first);
  const put = (key: number, alert: Alert | null) =>
    setListed((all) => all.map((each) => (each[0] === key ? [key, alert] : each)));
  const fresh = Math.max(stored.length, ...listed.map(([key]) => key + 1));
  return {
    alerts: listed.flatMap(([, alert]) => alert ?? []),
    isChanged: JSON.stringify(listed) !== JSON.stringify(first),
    fields: (
      <>
        {listed.map(([key]) => (
          <AlertFields
            key={key}
            place={key}
            stored={stored[key]}
            owner={owner}
            onChange={(alert) => put(key, alert)}
            onRemove={() => setListed(listed.filter(([other]) => other !== key))}
          />
        ))}
        {listed.every(([, alert]) => alert) && (
          <div className="row">
            <Button icon={Plus} onClick={() => setListed([...listed, [fresh, null]])}>
              {t("Add an alert", "添加通知")}
            </Button>
          </div>
        )}
      </>
    ),
  };
}

function AlertFields(props: {
  place: number;
  stored?: Stored;
  owner: Owner;
  onChange: (alert: Alert | null) => void;
  onRemove: () => void;
}) {
  const { stored } = props;
  const [isOpen, setOpen] = useState(!stored);
  const [on, setOn] = useState<Ending[]>();
  const [every, setEvery] = useState<string>();
  const [repeat, setRepeat] = useState<boolean>();
  const repeats = repeat ?? stored?.repeat ?? false;
  const occasions = { on, every: every?.trim(), repeat };
  const address = useAddress({ optional: true, stored });
  const endings: string[] = on ?? stored?.on ?? ["failed", "incomplete", "interrupted"];
  const alert: Alert | null = stored
    ? { kept: props.place, ...address.changes, ...occasions }
    : address.isBlank
      ? null
      : { to: address.to, secret: address.secret || null, ...occasions };
  useEffect(() => props.onChange(alert), [JSON.stringify(alert)]);
  async function test() {
    if (alert) await got(api.POST("/api/alerts/test", { body: { alert, ...props.owner } }));
    tell(t("A test message was sent.", "测试消息已发送。"));
  }
  const toggle = (ending: Ending) =>
    setOn(ENDINGS.map(([each]) => each).filter((each) => endings.includes(each) !== (each === ending)));
  return (
    <div className="alert stack">
      <div className={`row ${isOpen ? "end" : ""}`}>
        {isOpen ? (
          address.way(t("If a run goes wrong, tell (optional)", "运行出问题时通知（可不填）"))
        ) : (
          <>
            <Bell size={15} />
            <span className="grow clip">{stored?.shown}</span>
            <IconButton
              icon={Pencil}
              label={t("Edit this alert", "修改此通知")}
              onClick={() => setOpen(true)}
            />
          </>
        )}
        <Button look="quiet" icon={Send} disabled={!alert} onClick={test}>
          {t("Send a test", "发送测试")}
        </Button>
        {alert && (
          <IconButton icon={Trash2} label={t("Remove this alert", "删除此通知")} onClick={props.onRemove} />
        )}
      </div>
      {isOpen && address.fields}
      {isOpen && alert && (
        <div className="row">
          <small>{t("When a run is", "通知时机")}</small>
          {ENDINGS.map(([ending, label]) => (
            <label key={ending} className="row">
              <input
                type="checkbox"
                checked={endings.includes(ending)}
                disabled={endings.join() === ending}
                onChange={() => toggle(ending)}
              />
              {label}
            </label>
          ))}
        </div>
      )}
      {isOpen && alert && (
        <label className="row">
          <input type="checkbox" checked={repeats} onChange={() => setRepeat(!repeats)} />
          {t(
            "Tell of every bad run, not only the first of an outage",
            "每次出问题都通知（默认同一次故障只通知一次）",
          )}
        </label>
      )}
      {isOpen && alert && props.owner.job && (
        <Labelled label={t("Report progress every (optional)", "运行期间每隔多久报告进度（可不填）")}>
          <input
            value={every ?? stored?.every ?? ""}
            placeholder={t("Such as 30m", "如 30 分钟")}
            onChange={({ target }) => setEvery(target.value)}
          />
        </Labelled>
      )}
    </div>
  );
}
