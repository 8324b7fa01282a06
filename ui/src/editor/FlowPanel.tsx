import { useQuery } from "@tanstack/react-query";
import { Save, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, got, query } from "../api/client";
import { Fields, Form } from "../form/Form";
import { type Schema, withValue } from "../form/schema";
import { useEager } from "../form/useEager";
import { Button, IconButton } from "../kit/Button";
import { Labelled } from "../kit/Dialog";
import { TextInput } from "../kit/TextInput";
import { t } from "../shell/language";
import { useEditor } from "./context";
import type { OpenFile } from "./useFlow";

const PARAMS: Schema = {
  properties: {
    params: {
      title: t("Parameters and their defaults", "参数及默认值"),
      description: t(`An option reads one as \${name}.`, `在选项中写 \${名称} 即可引用。`),
      type: "object",
      additionalProperties: { type: "string" },
    },
  },
};

export function Parameters({ file: { doc, edit } }: { file: OpenFile }) {
  const [top, change] = useEager({ params: doc.params }, (_, params) =>
    edit([{ op: "configure", values: { params } }]),
  );
  return <Fields schema={PARAMS} keys={["params"]} values={top} onChange={change} />;
}

export function FlowPanel() {
  const editor = useEditor();
  const { doc, edit, catalog } = editor;
  const http = catalog.http as Schema;
  const [requests, changeRequests] = useEager(doc.http, (key, value) =>
    edit((now) => [{ op: "configure", values: { http: withValue(now.http, key, value) } }]),
  );
  return (
    <Form value={{ columns: [], live: false, known: {} }}>
      <Parameters file={editor} />
      {Object.keys(doc.params).length > 0 && <ParameterSets />}
      <details open>
        <summary>{t("Requests", "网络请求")}</summary>
        <Fields
          schema={http}
          keys={Object.keys(http.properties ?? {})}
          values={requests}
          onChange={changeRequests}
        />
      </details>
    </Form>
  );
}

function ParameterSets() {
  const { doc, params, setParams } = useEditor();
  const [name, setName] = useState("");
  const place = query({ flow: doc.path });
  const { data: sets = {}, refetch } = useQuery({
    queryKey: ["parameter sets", doc.path],
    queryFn: () => got(api.GET("/api/flow/parameter-sets", place)),
  });
  async function store(name: string, values: typeof params | null) {
    await got(api.PUT("/api/flow/parameter-sets", { ...place, body: withValue(sets, name, values) }));
    await refetch();
  }
  return (
    <details open>
      <summary>{t("Values for the preview and the next run", "预览和下次运行所用的值")}</summary>
      {Object.entries(doc.params).map(([key, usual]) => (
        <Labelled key={key} label={key}>
          <TextInput
            value={params[key] ?? ""}
            placeholder={String(usual ?? "")}
            onCommit={(text) => setParams(withValue(params, key, text || null))}
          />
        </Labelled>
      ))}
      {Object.entries(sets).map(([name, values]) => (
        <div key={name} className="row">
          <Button
            look={JSON.stringify(values) === JSON.stringify(params) ? "soft" : undefined}
            onClick={() => setParams(values)}
          >
            {name}
          </Button>
          <IconButton icon={Trash2} label={t("Remove", "删除")} onClick={() => store(name, null)} />
        </div>
      ))}
      <div className="row">
        <input
          aria-label={t("Name of the set", "参数组名称")}
          placeholder={t("Keep these as a set, named…", "存为参数组，名称…")}
          value={name}
          onChange={(event) => setName(event.target.value)}
        />
        <IconButton
          icon={Save}
          label={t("Save", "保存")}
          disabled={!name}
          onClick={() => store(name, params)}
        />
      </div>
    </details>
  );
}
