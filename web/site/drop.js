/**
 * The files of a drop by their paths, with all that is in its folders.
 * @param {DataTransfer} transfer
 * @returns {Promise<Map<string, Blob>>}
 */
export async function droppedFiles(transfer) {
  const items = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    /** @type {[string, Blob][]} */
    const alone = file ? [[file.name, file]] : [];
    return entry?.isDirectory ? filesOf(entry) : alone;
  });
  return new Map((await Promise.all(items)).flat());
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<[string, Blob][]>}
 */
async function filesOf(entry) {
  if (entry.isFile) {
    const leaf = /** @type {FileSystemFileEntry} */ (entry);
    return [[entry.fullPath.slice(1), await new Promise(leaf.file.bind(leaf))]];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  const found = [];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const batch = await new Promise(reader.readEntries.bind(reader));
    if (batch.length === 0) return (await Promise.all(found)).flat();
    found.push(...batch.map(filesOf));
  }
}
