import { Bell, Plus, Send, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, got, type Schemas } from "../api/client";
import { Button, IconButton } from "../kit/Button";
import { tell } from "../kit/toast";
import { t } from "../shell/language";
import { useAddress } from "../workspace/useAddress";

type Alert = Schemas["NewAlert"] | Schemas["KeptAlert"];

/** A schedule's alerts. Those that are stored are known only by their place, as they hold credentials. */
export function useAlerts(schedule?: Schemas["ScheduleLine"]) {
  const stored = schedule?.alerts.map((shown, kept) => ({ shown, alert: { kept } as Alert })) ?? [];
  const [listed, setListed] = useState(stored);
  const [adding, setAdding] = useState(!stored.length);
  const address = useAddress({ optional: true });
  const typed = { to: address.to, secret: address.secret || null };
  async function test(alert: Alert) {
    await got(api.POST("/api/alerts/test", { body: { alert, schedule: schedule?.name } }));
    tell(t("A test message was sent.", "测试消息已发送。"));
  }
  const testButton = (alert: Alert, disabled = false) => (
    <Button look="quiet" icon={Send} disabled={disabled} onClick={() => test(alert)}>
      {t("Send a test", "发送测试")}
    </Button>
  );
  return {
    alerts: [...listed.map(({ alert }) => alert), ...(address.isBlank ? [] : [typed])],
    fields: (
      <>
        {listed.map((each, index) => (
          <div key={index} className="row alert">
            <Bell size={15} />
            <span className="grow clip">{each.shown}</span>
            {testButton(each.alert)}
            <IconButton
              icon={Trash2}
              label={t("Remove this alert", "删除此通知")}
              onClick={() => setListed(listed.filter((other) => other !== each))}
            />
          </div>
        ))}
        {adding ? (
          <>
            <div className="row end">
              {address.way(t("If a run goes wrong, tell (optional)", "运行出问题时通知（可不填）"))}
              {testButton(typed, address.isBlank)}
            </div>
            {address.fields}
          </>
        ) : (
          <div className="row">
            <Button icon={Plus} onClick={() => setAdding(true)}>
              {t("Add an alert", "添加通知")}
            </Button>
          </div>
        )}
      </>
    ),
  };
}
