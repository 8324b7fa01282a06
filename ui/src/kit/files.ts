import type { Chosen } from "../api/client";

// Hidden files, and the locks that Excel leaves beside open workbooks.
const wanted = (chosen: Chosen[]) => chosen.filter(({ path }) => !/(^|\/)(\.|~\$)/.test(path));

/** Asks for files, or for a folder. The answer is empty if the user cancels. */
export function chooseFiles(folder = false) {
  const input = Object.assign(document.createElement("input"), {
    type: "file",
    multiple: true,
    webkitdirectory: folder,
  });
  return new Promise<Chosen[]>((resolve) => {
    input.oncancel = () => resolve([]);
    input.onchange = () =>
      resolve(
        wanted(
          [...(input.files ?? [])].map((file) => ({ file, path: file.webkitRelativePath || file.name })),
        ),
      );
    input.click();
  });
}

export async function droppedFiles({ items }: DataTransfer) {
  const entries = [...items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return wanted((await Promise.all(entries.map(filesOf))).flat());
}

async function filesOf(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle));
    return [{ file, path: entry.fullPath.slice(1) }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Chosen[] = [];
  // A folder is listed a hundred entries at a time.
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
    if (!some.length) return found;
    found.push(...(await Promise.all(some.map(filesOf))).flat());
  }
}
