import { useQuery } from "@tanstack/react-query";
import { Puzzle, Server } from "lucide-react";
import { api, got, query } from "../api/client";
import { Button } from "../kit/Button";
import { Loading, Notice } from "../kit/States";
import { TextInput } from "../kit/TextInput";
import { complain } from "../kit/toast";
import { count, moment, t } from "../shell/language";
import { Section } from "../workspace/Workspace";
import { changed } from "./queries";

export function Workers() {
  const { data } = useQuery({
    queryKey: ["jobs", "workers"],
    queryFn: () => got(api.GET("/api/workers")),
    refetchInterval: 3000,
  });
  if (!data) return <Loading />;
  const broker = data.settings.find(({ name }) => name === "broker")?.value;
  return (
    <main className="screen">
      <div className="column broad">
        <h1>{t("Workers", "工作节点")}</h1>
        {data.problem && <Notice tone="bad">{data.problem}</Notice>}
        {Object.entries(data.silent).map(([name, heard]) => (
          <Notice key={name} tone="warn">
            {t(
              `${name} no longer answers. It was last heard at ${moment(heard * 1000)}.`,
              `${name} 已不再响应，最后一次联系是在 ${moment(heard * 1000)}。`,
            )}
          </Notice>
        ))}
        <Section
          title={t("Machines", "机器")}
          none={
            broker
              ? t(
                  "No worker is there, so runs that fetch will wait. On each machine: windrow worker --broker URL",
                  "没有在线的工作节点，需要抓取的运行会一直等待。请在每台机器上运行：windrow worker --broker URL",
                )
              : t(
                  "Runs use this machine alone. To add others, set a broker below.",
                  "目前只用本机运行。如需加入其他机器，请在下方设置 broker。",
                )
          }
          action={null}
        >
          {data.workers.map((worker, index) => (
            <li key={index}>
              <Server size={16} />
              <b className="clip">{worker.name}</b>
              <span className={`badge ${worker.runs ? "busy" : "good"}`}>
                {worker.runs
                  ? t(`Serving ${worker.runs} run(s)`, `正在处理 ${worker.runs} 个运行`)
                  : t("Idle", "空闲")}
              </span>
              <small className="grow">
                {t(
                  `${worker.processes} processes · ${count(worker.units)} units since ${moment(worker.started * 1000)}`,
                  `${worker.processes} 个进程 · 自 ${moment(worker.started * 1000)} 起完成 ${count(worker.units)} 批`,
                )}
              </small>
              <code className="muted">{worker.version}</code>
            </li>
          ))}
        </Section>
        <Section title={t("Settings", "设置")} none="" action={null}>
          {data.settings.map(({ name, value, meaning }) => (
            <li key={name} className="setting">
              <code>{name}</code>
              <span className="grow muted">{meaning}</span>
              <TextInput
                aria-label={name}
                value={value}
                placeholder={name === "broker" ? "redis://host:6379" : ""}
                onCommit={(typed) =>
                  changed(api.PUT("/api/settings", { body: { name, value: typed } })).catch(complain)
                }
              />
            </li>
          ))}
        </Section>
        <Plugins />
      </div>
    </main>
  );
}

function Plugins() {
  const { data } = useQuery({ queryKey: ["jobs", "plugins"], queryFn: () => got(api.GET("/api/plugins")) });
  const allow = !data?.allowed;
  const question = t(
    "Plugins are Python code, and run with all your rights. Allow them?",
    "插件是 Python 代码，将以您的权限运行。允许吗？",
  );
  return (
    <Section
      title={t("Plugins", "插件")}
      none={t(
        "Put a Python file in the workspace's plugins folder to add a step or a hook.",
        "把 Python 文件放进工作区的 plugins 文件夹，即可添加步骤或钩子。",
      )}
      action={
        !!data?.plugins.length && (
          <Button
            onClick={() =>
              (!allow || confirm(question)) && changed(api.POST("/api/plugins", query({ allow })))
            }
          >
            {allow
              ? t("Allow the plugins folder", "允许 plugins 文件夹")
              : t("Forbid the plugins folder", "禁用 plugins 文件夹")}
          </Button>
        )
      }
    >
      {(data?.plugins ?? []).map(({ name, version, offers, problem }) => (
        <li key={name}>
          <Puzzle size={16} />
          <b>{name}</b>
          <span className={`grow ${problem ? "failed" : "muted"}`}>{problem ?? offers?.join(", ")}</span>
          <code className="muted">{version}</code>
        </li>
      ))}
    </Section>
  );
}
