// Keeps the project in sessionStorage, which only this tab can read, and hands it to a new session.

const CHOICES = "circpc.choices";
const FILES = "circpc.files";

export default function ({ data, setTriggerValue }) {
  try {
    const kept = JSON.parse(sessionStorage.getItem(CHOICES));
    if (kept && ![data.session, data.adopted].includes(kept.session)) {
      setTriggerValue("restore", { ...kept, files: sessionStorage.getItem(FILES) });
      return;
    }
    const isNew = kept?.edition !== data.edition;
    const isLost = isNew && data.files === undefined;
    if (isNew) sessionStorage.removeItem(FILES);
    const { session, project, edition } = data;
    sessionStorage.setItem(CHOICES, JSON.stringify({ session, project, edition: isLost ? null : edition }));
    if (isLost) setTriggerValue("lost", edition);
    else if (isNew) sessionStorage.setItem(FILES, data.files);
  } catch {
    // The storage is full or switched off. A restored project names any file that is missing.
  }
}
