import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { catalogQuery } from "../api/client";
import type { Schema } from "../form/schema";
import { useOffered } from "../form/useOffered";
import { Fold } from "../kit/Fold";
import { t } from "../shell/language";

/** The kinds of job entry, to look up beside a job's text. */
export function EntryHelp() {
  const catalog = useQuery(catalogQuery).data;
  const [name, setName] = useState("flow");
  const kinds = catalog?.entries.filter((kind) => !kind.for_imports) ?? [];
  const kind = kinds.find((kind) => kind.name === name);
  if (!catalog || !kind) return <div />;
  return (
    <div className="entry-help">
      <select
        aria-label={t("Kinds of entry", "作业项类型")}
        value={name}
        onChange={({ target }) => setName(target.value)}
      >
        {kinds.map(({ name, label }) => (
          <option key={name} value={name}>
            {label} · {name}
          </option>
        ))}
      </select>
      <p>{kind.help}</p>
      <div className="example">
        <code>{kind.example}</code>
      </div>
      <Options schema={kind.options as Schema} />
      <Fold title={t("Options of every entry", "所有作业项都有的选项")}>
        <Options schema={catalog.entry_wiring as Schema} />
      </Fold>
    </div>
  );
}

function Options({ schema }: { schema: Schema }) {
  return useOffered(schema, {}).map((key) => (
    <p key={key}>
      <code>{key}</code> <small>{schema.properties?.[key]?.description}</small>
    </p>
  ));
}
