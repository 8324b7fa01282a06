import { upload } from "../api/client";
import { chooseFiles } from "../kit/files";
import type { NewStep } from "./context";
import { fromFlow, literal } from "./steps";

/** The step that reads a file which the user now chooses, unless they cancel. */
export async function chooseFileSource(flow: string): Promise<NewStep | undefined> {
  const chosen = await chooseFiles(false);
  if (!chosen.length) return;
  return { name: "read_file", options: { path: fromFlow(flow, (await upload(chosen)).path) } };
}

export const tableSource = (table: string, db?: string | null): NewStep => ({
  name: "read_table",
  options: { db: db || null, table: literal(table).replace(/[{}]/g, "$&$&") },
});
