// Start the page. Each job is created, and runs its example, when its section is first shown.

import { AnalysisJob } from "./analysis-job.js";
import { CheckJob, EditorJob } from "./editor-jobs.js";
import { Job } from "./job.js";
import { DeriveJob, ProofJob } from "./library-jobs.js";
import { startNavigation } from "./navigation.js";
import { routeDroppedFiles } from "./uploads.js";

const JOB_CLASSES = { analyse: AnalysisJob, check: CheckJob, derive: DeriveJob, proofs: ProofJob, assignment: EditorJob };

const startedSections = new Set();

routeDroppedFiles();
startNavigation([...document.querySelectorAll("[data-job]")], (section) => {
  if (startedSections.has(section)) return;
  startedSections.add(section);
  new (JOB_CLASSES[section.dataset.job] ?? Job)(section).startJob();
});
