import { useState } from "react";
import type { Schemas } from "../api/client";
import { Fields, Form } from "../form/Form";
import { type Schema, withValue } from "../form/schema";
import { Dialog, Labelled } from "../kit/Dialog";
import { Fold } from "../kit/Fold";
import { t } from "../shell/language";
import { start } from "./start";

export type Questions = Schemas["Questions"];
type Texts = Record<string, string>;

const OTHERS: Schema = {
  properties: Object.fromEntries(
    Object.entries({
      params: t("Other variables and their values", "其他变量及其值"),
      paths: t("Other beginnings of paths, and what replaces them", "其他路径的开头，以及替换成什么"),
    }).map(([key, title]) => [key, { title, type: "object", additionalProperties: { type: "string" } }]),
  ),
};

/** Before a Hawk, Kettle or Hop project is converted: values for its variables, and places for its paths. */
export function ImportDialog({ asked, onClose }: { asked: Questions; onClose: () => void }) {
  const [params, setParams] = useState<Texts>({});
  const [paths, setPaths] = useState<Texts>({});
  const [others, setOthers] = useState<Record<string, Texts>>({});
  const setParam = (name: string, value: string) => setParams(withValue(params, name, value || null));
  const convert = () =>
    start({
      kind: "file",
      value: asked.value,
      params: { ...params, ...others.params },
      paths: { ...paths, ...others.paths },
    });
  return (
    <Dialog
      title={t("Import a project", "导入工程")}
      onClose={onClose}
      submit={{ label: t("Import", "导入"), action: convert }}
    >
      <p className="muted">
        {t(
          "It is converted to flows and jobs. What you leave empty stays as it is.",
          "工程会转换成流程和作业。留空的项保持原样。",
        )}
      </p>
      {Object.entries(asked.choices).map(([name, choices]) => (
        <Labelled key={name} label={t("Configuration", "配置")}>
          <select onChange={({ target }) => setParam(name, target.value)}>
            {choices.map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        </Labelled>
      ))}
      {Object.entries(asked.params).map(([name, usual]) => (
        <Labelled key={name} label={name}>
          <input
            placeholder={usual || t("The project gives it no value", "工程中没有给它赋值")}
            onChange={({ target }) => setParam(name, target.value)}
          />
        </Labelled>
      ))}
      {asked.paths.map((old) => (
        <Labelled key={old} label={t(`Where the files of ${old} are now`, `${old} 中的文件现在位于`)}>
          <input
            placeholder={t("A full path, or a folder of the workspace", "完整路径，或工作区中的文件夹")}
            onChange={({ target }) => setPaths(withValue(paths, old, target.value.trim() || null))}
          />
        </Labelled>
      ))}
      <Fold title={t("More options", "更多选项")}>
        <Form value={{ columns: [], live: false, known: {} }}>
          <Fields
            schema={OTHERS}
            keys={["params", "paths"]}
            values={others}
            onChange={(key, value) => setOthers(withValue(others, key, value as Texts | null))}
          />
        </Form>
      </Fold>
    </Dialog>
  );
}
