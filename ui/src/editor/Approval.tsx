import { useQuery } from "@tanstack/react-query";
import { ShieldAlert } from "lucide-react";
import { api, got, query, type Schemas } from "../api/client";
import { schedulesQuery } from "../jobs/queries";
import { Button } from "../kit/Button";
import { Notice } from "../kit/States";
import { t } from "../shell/language";
import { useEditor } from "./context";

const KINDS = {
  script: t("Run this code, with all your rights", "以您的权限运行这些代码"),
  unseen: t("Run whatever files these stand for when it runs", "运行这些名称届时所指的任何文件"),
  host: t("Send requests to", "向这些地址发送请求"),
  path: t("Read or write these files", "读写这些文件"),
  removal: t("Delete these files, or what these folders hold", "删除这些文件或这些文件夹中的内容"),
  database: t("Use these databases and tables", "使用这些数据库和表"),
  secret: t("Read these secrets", "读取这些密钥或环境变量"),
};

export const allow = ({ path, version, unapproved }: Schemas["Document"]) =>
  got(api.POST("/api/flow/approval", { ...query({ flow: path }), body: { version, powers: unapproved } }));

export function Approval() {
  const { doc, reload } = useEditor();
  const schedules = (useQuery(schedulesQuery).data ?? []).filter(
    (each) => each.enabled && each.flow === doc.path,
  );
  return (
    <div className="approval scroll">
      <div className="stack">
        <h2 className="row">
          <ShieldAlert size={22} /> {t("Do you trust this flow?", "您信任这个流程吗？")}
        </h2>
        <p className="muted">
          {t(
            "It was written or changed outside this studio, and is not previewed until you allow it. It wants to:",
            "它是在本工作台之外编写或修改的，经您允许后才会预览。它将会：",
          )}
        </p>
        <Powers powers={doc.unapproved} />
        {schedules.map(({ name, reviewed }) => (
          <Notice key={name} tone="warn">
            {reviewed
              ? t(
                  `The schedule "${name}" does not run until you allow it.`,
                  `在您允许之前，计划“${name}”不会运行。`,
                )
              : t(
                  `The schedule "${name}" runs it all the same, as it is now. To stop that, switch the schedule off.`,
                  `计划“${name}”仍会照现在的内容运行它。如需阻止，请停用该计划。`,
                )}
          </Notice>
        ))}
        <div className="row right">
          <Button look="primary" onClick={() => allow(doc).finally(reload)}>
            {t("Allow and preview", "允许并预览")}
          </Button>
        </div>
      </div>
    </div>
  );
}

export function Powers(props: { powers: Schemas["Power"][] }) {
  return Object.entries(KINDS).map(([kind, title]) => {
    const powers = props.powers.filter((power) => power.kind === kind);
    return (
      powers.length > 0 && (
        <section key={kind}>
          <h3>{title}</h3>
          {powers.map(({ text }) => (
            <pre key={text}>
              {text}
              {kind === "host" && /(?<!\$)\{/.test(text) && (
                <small> {t("(any address that the rows hold)", "（数据中的任何网址）")}</small>
              )}
            </pre>
          ))}
        </section>
      )
    );
  });
}
