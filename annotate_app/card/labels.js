// The schema's groups and labels, in the reader's language.

// Every key that no tool uses.
const KEYS = "1234567890QWERTYUIOPAFGJKLCVB";

export function labelsOf({ data, t }, group) {
  return data.groups[group].labels.map((label, index) => ({
    name: label.name,
    key: KEYS[index],
    title: t(label.title) || label.name,
    explanation: t(label.explanation),
  }));
}

/** Also names `reject`, and a skip, which has no label. */
export function titleOf(app, group, name) {
  if (!name || name === "reject") return app.t(name ?? "skipped");
  return labelsOf(app, group).find((label) => label.name === name).title;
}

/** What marks each mention, such as "1 disease". */
export const tagsOf = (app, group) => typesOf(app, group).map((type, role) => `${role + 1} ${type}`);

export function typesOf({ data, t }, group) {
  const { head, tail } = data.groups[group];
  return [head, tail].map((type) => t(data.types[type]) || type);
}
