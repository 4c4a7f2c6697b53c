/** `{ 'Deployment/web': 'created' }`, from a run under `--output json`. */
export function actionsOf(run) {
  return Object.fromEntries(run.result.resources.map(({ kind, name, action }) => [`${kind}/${name}`, action]));
}

/** The lines that a task printed, by `Pod/migrate`, or those of all tasks. */
export function logOf(run, ref) {
  const logs = run.events.filter(({ type }) => type === 'log');
  return logs.filter(({ resource }) => !ref || `${resource.kind}/${resource.name}` === ref).map(({ text }) => text);
}

export function phasesOf(run) {
  return run.events.filter(({ type, state }) => type === 'phase' && state === 'started').map(({ phase }) => phase);
}

/** Where in the run the first event of this type for this object came. */
export function positionOf(run, type, ref) {
  const at = run.events.findIndex(
    (event) => event.type === type && `${event.resource.kind}/${event.resource.name}` === ref,
  );
  if (at < 0) throw new Error(`There is no ${type} event for ${ref}:\n${run.stderr}`);
  return at;
}
