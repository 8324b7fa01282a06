import { useQuery } from "@tanstack/react-query";
import { Flag, FolderOpen, Trash2 } from "lucide-react";
import { useState } from "react";
import { flowName, type Schemas, workspaceQuery } from "../api/client";
import { labelled } from "../editor/steps";
import { Fields, Form } from "../form/Form";
import { plain, type Schema } from "../form/schema";
import { useEager } from "../form/useEager";
import { useOffered } from "../form/useOffered";
import { Button } from "../kit/Button";
import { Labelled } from "../kit/Dialog";
import { Fold } from "../kit/Fold";
import { Notice } from "../kit/States";
import { TextInput } from "../kit/TextInput";
import { RunBadge } from "../run/RunBadge";
import { usePlainWords } from "../run/usePlainWords";
import { duration, t } from "../shell/language";
import { go, link } from "../shell/route";
import { useJob } from "./context";
import { EntryPaths } from "./EntryPaths";
import { useFiles } from "./useFiles";

/** Options whose text often has several lines. */
const LONG: Record<string, string> = { sql: "sql", query: "sql", condition: "sql", text: "text" };

/** With an option's text chosen from these values, each with its label. */
function choosing(schema: Schema, key: string, choices: [string, string][]): Schema {
  const option = { ...plain(schema.properties?.[key]), enum: choices.map(([value]) => value) };
  const properties = { ...schema.properties, [key]: { ...option, "x-labels": Object.fromEntries(choices) } };
  return { ...schema, properties };
}

function withEditors(schema: Schema): Schema {
  const options = Object.entries(schema.properties ?? {});
  const edited = options.map(([key, option]) => [key, { "x-kind": LONG[key], ...option }]);
  return { ...schema, properties: Object.fromEntries(edited) };
}

export function EntryPanel({
  entry,
  links,
}: {
  entry: Schemas["StepOutline"];
  links: Schemas["EntryLinks"];
}) {
  const job = useJob();
  const { at, doc } = job;
  const kind = job.kindOf(at);
  const files = useFiles()[entry.name] ?? [];
  const connections = useQuery(workspaceQuery).data?.connections;
  const offered = useOffered(kind?.options as Schema | undefined, entry.options);
  const [values, change] = useEager({ ...entry.wiring, ...entry.options }, (key, value) =>
    job.edit([{ op: "update_entry", at, values: { [key]: value } }]),
  );
  const [isFileTyped, setFileTyped] = useState(!!links.file?.includes("${"));
  const remove = (
    <Button icon={Trash2} onClick={job.remove}>
      {t("Remove this entry", "删除此作业项")}
    </Button>
  );
  if (!kind)
    return (
      <>
        <Notice tone="bad">{entry.problem}</Notice>
        {remove}
      </>
    );
  const declared = withEditors(kind.options as Schema);
  const own =
    kind.file_option && !isFileTyped
      ? choosing(
          declared,
          kind.file_option,
          files.map(({ path, written }) => [written, flowName(path)]),
        )
      : declared;
  const wiring = choosing(
    job.catalog.entry_wiring as Schema,
    "for_each",
    doc.steps.flatMap(({ id }, index) => (index === at ? [] : [[id, doc.paths[index]?.name ?? id]])),
  );
  const called = files.find(({ written }) => written === links.file);
  const fileWay = (key: string) =>
    key === kind.file_option && (
      <label className="row">
        <input type="checkbox" checked={isFileTyped} onChange={() => setFileTyped(!isFileTyped)} />
        {t("Type a path, which may have variables", "手动输入路径（可含变量）")}
      </label>
    );
  // Not live: a schedule might run a half-typed path or statement.
  return (
    <Form value={{ columns: [], live: false, known: { db: Object.keys(connections ?? {}) } }}>
      <p className="muted">{kind.help}</p>
      <LastOutcome id={entry.id} />
      <Labelled label={t("Name", "名称")}>
        <TextInput
          id="entry-name"
          value={links.name}
          onCommit={(name) => name !== links.name && job.edit([{ op: "rename_entry", at, name }])}
        />
      </Labelled>
      <Fields schema={own} keys={offered} values={values} onChange={change} below={fileWay} />
      {job.problemsOf(entry.id).map((message) => (
        <Notice key={message} tone="bad">
          {labelled(message, kind)}
        </Notice>
      ))}
      {called && (
        <Button icon={FolderOpen} onClick={() => go("flow", { path: called.path, from: doc.path })}>
          {t(`Open "${flowName(called.path)}"`, `打开“${flowName(called.path)}”`)}
        </Button>
      )}
      <EntryPaths links={links} />
      <Fold title={t("More options", "更多选项")} open={"for_each" in entry.wiring}>
        <Fields schema={wiring} keys={["for_each", "enabled", "note"]} values={values} onChange={change} />
        <small>
          {t("Later entries can read: ", "后面的作业项可以引用：")}
          {["status", "error", "rows"].map((fact) => (
            <code key={fact}>{`\${${entry.id}.${fact}} `}</code>
          ))}
        </small>
      </Fold>
      <div className="row">
        {at > 0 && (
          <Button icon={Flag} onClick={() => job.edit([{ op: "start_at", at }])}>
            {t("Start here", "从这里开始")}
          </Button>
        )}
        {remove}
      </div>
    </Form>
  );
}

function LastOutcome({ id }: { id: string }) {
  const done = useJob().run.latest?.entries.findLast((each) => each.id === id);
  const plainly = usePlainWords();
  if (!done) return null;
  return (
    <div>
      <div className="row">
        <RunBadge state={done.status} />
        <small className="grow">{duration(done.seconds)}</small>
        {done.run && <a href={link("runs", { id: done.run })}>{t("See its run", "查看它的运行")}</a>}
      </div>
      <small>{plainly(done.message)}</small>
    </div>
  );
}
