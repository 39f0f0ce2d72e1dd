// The schema's groups and labels, in the reader's language.

// Every key that no tool uses.
const KEYS = "1234567890QWERTYUIOPAFGJKLCVB";

/** Such a group gets smaller buttons on a wider card, so that all of them are in view. */
export const hasManyLabels = (group) => group.labels.length > 8;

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
  return labelsOf(app, group).find((label) => label.name === name)?.title ?? name;
}

/** What marks each role's mention, such as "1 disease". */
export function tagsOf(app, group) {
  if (app.data.events) return { trigger: app.t("trigger") };
  const [head, tail] = typesOf(app, group);
  return { head: `1 ${head}`, tail: `2 ${tail}` };
}

/** A group's heading, such as "disease – food". */
export const headingOf = (app, group) => (app.data.events ? app.t("which_event") : typesOf(app, group).join(" – "));

function typesOf({ data, t }, group) {
  const { head, tail } = data.groups[group];
  return [head, tail].map((type) => t(data.types[type]) || type);
}
