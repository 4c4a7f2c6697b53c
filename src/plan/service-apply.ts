import { DavitError, type Problem } from '../model/errors.js';
import { digString } from '../model/json.js';
import { type Manifest, problemAt, type SourceLocation } from '../model/manifest.js';
import { type KubeObject, refOf } from '../model/object.js';
import type { KnativeApply } from '../model/write.js';
import { declaredService, KNATIVE_API_VERSION, type ServiceFlags } from './knative.js';
import type { Change, Plan } from './plan.js';
import { rolloutStages } from './stages.js';

export interface ServiceInput {
  name?: string;
  namespace: string;
  filename?: string;
  flags: ServiceFlags;
}

/** The Service that the file and the flags declare together. Throws if they do not declare exactly one. */
export function resolveService(manifests: readonly Manifest[] | undefined, input: ServiceInput): KubeObject {
  const problems = manifests ? fileProblems(manifests, input) : [];
  if (problems.length > 0) throw new DavitError(problems);
  const fromFile = manifests?.[0]?.object;
  const name = input.name ?? fromFile?.metadata.name;
  if (!name) throw new DavitError('The Service has no name. Give one: davit service apply NAME --image IMAGE.');
  const metadata = { ...fromFile?.metadata, name, namespace: input.namespace };
  const service = declaredService(
    { apiVersion: KNATIVE_API_VERSION, kind: 'Service', ...fromFile, metadata },
    input.flags,
  );
  if (digString(service, 'spec', 'template', 'spec', 'containers', 0, 'image')) return service;
  throw new DavitError(
    'The Service has no image. Each call declares the whole Service, so pass --image, or -f with a file that has one.',
  );
}

/** The plan of `davit service apply`. */
export function planServiceApply(write: KnativeApply, source: SourceLocation | undefined, wait: boolean): Plan {
  const change: Change = {
    ref: refOf(write.object),
    type: write.type,
    ...(write.live ? { action: 'update', reason: 'Differs' } : { action: 'create', reason: 'Absent' }),
    object: write.object,
    write,
    source,
    directives: {},
    task: false,
    judgedIn: 'rollout',
  };
  return {
    changes: [change],
    stages: [
      { type: 'apply', phase: 'apply', changes: [change], failuresAsErrors: true },
      ...rolloutStages([change], { verifyResult: wait, requireVerified: false }),
    ],
    problems: [],
    notices: [],
  };
}

function fileProblems(manifests: readonly Manifest[], input: ServiceInput): Problem[] {
  const [file, extra] = manifests;
  if (!file || extra) {
    const message = `it has to hold one Knative Service, but holds ${manifests.length} objects.`;
    return [{ file: input.filename, message }];
  }
  const { apiVersion, kind, metadata } = file.object;
  if (apiVersion !== KNATIVE_API_VERSION || kind !== 'Service') {
    const message = `this is not a Service of ${KNATIVE_API_VERSION}. Use "davit deploy" for other kinds.`;
    return [problemAt(file, ['apiVersion'], message)];
  }
  return (['name', 'namespace'] as const).flatMap((field) => {
    const [declared, given] = [metadata[field], input[field]];
    const message = `its ${field} is "${declared}", but the command line says "${given}". Drop one of them.`;
    return given && declared && declared !== given ? problemAt(file, ['metadata', field], message) : [];
  });
}
