"""The stages that fit each method once for every round, and put the last round into a model."""

from dataclasses import dataclass

from shapeyard.learning import methods
from shapeyard.learning.combined.model import CombinedModel
from shapeyard.learning.combined.ridge import Sums
from shapeyard.learning.gallery import Gallery
from shapeyard.learning.methods import Classifier, Classifiers
from shapeyard.learning.prototypes import training as prototypes
from shapeyard.learning.prototypes.records import Matching, Prototypes
from shapeyard.parameters import Method
from shapeyard.storage.model import Examples, Model, write_model
from shapeyard.storage.records import read_record, write_record
from shapeyard.tasks.job import Job
from shapeyard.tasks.pipeline.files import gathered, load, save
from shapeyard.tasks.pipeline.rounds import ROUNDS, Rounds, training_of
from shapeyard.tasks.plan import Plan, Unit


@dataclass(frozen=True)
class Share:
    """A unit's place in a stage that gives each round the same number of units."""

    round: int
    number: int
    of: int


def share(plan: Plan, unit: Unit) -> Share:
    each = len(plan.units(unit.stage)) // plan.fits
    return Share(*divmod(unit.number, each), each)


def units_of(plan: Plan, stage: str, round_: int) -> list[Unit]:
    units = plan.units(stage)
    each = len(units) // plan.fits
    return units[round_ * each : (round_ + 1) * each]


def match(job: Job, unit: Unit) -> None:
    with training_of(job, unit.number) as training:
        save(job, unit, prototypes.match(training))


def merge(job: Job, unit: Unit) -> None:
    own = share(job.plan, unit)
    matching = load(job, Unit("match", own.round), Matching)
    with training_of(job, own.round) as training, job.writing(unit) as file:
        parts = list(enumerate(prototypes.class_parts(training)))
        for number, (_, members) in parts[own.number :: own.of]:
            merged = prototypes.merge(training, members, matching)
            write_record(file.create_group(str(number)), merged)


def anchor(job: Job, unit: Unit) -> None:
    with training_of(job, unit.number) as training:
        save(job, unit, CombinedModel.fit_sample(training))


def accumulate(job: Job, unit: Unit) -> None:
    own = share(job.plan, unit)
    anchored = load(job, Unit("anchor", own.round), CombinedModel)
    with training_of(job, own.round) as training:
        save(job, unit, anchored.accumulate(training, own.number, own.of))


def train(job: Job, unit: Unit) -> None:
    own = share(job.plan, unit)
    method = job.plan.request.methods[own.number]
    classifier: Classifier
    with training_of(job, own.round) as training:
        if method is Method.PROTOTYPES:
            merged = _merged(job, own.round)
            labels = [label for label, _ in prototypes.class_parts(training)]
            matching = load(job, Unit("match", own.round), Matching)
            classifier = prototypes.assemble(
                training, matching, list(zip(labels, merged, strict=True))
            )
        elif method is Method.COMBINED and job.plan.units("anchor"):
            sums = (load(job, each, Sums) for each in units_of(job.plan, "accumulate", own.round))
            anchored = load(job, Unit("anchor", own.round), CombinedModel)
            classifier = anchored.refitted(training, sums)
        else:
            classifier = methods.fit(method, training)
    save(job, unit, Classifiers.of([(method, classifier)]))


def trained(job: Job, round_: int, method: Method) -> Classifier:
    unit = units_of(job.plan, "train", round_)[job.plan.request.methods.index(method)]
    return load(job, unit, Classifiers)[method]


def build_model(job: Job, unit: Unit) -> None:
    plan, request = job.plan, job.plan.request
    classes = load(job, ROUNDS, Rounds).classes
    fitted = request.methods if len(classes) else ()
    classifiers = Classifiers.of((method, trained(job, plan.rounds, method)) for method in fitted)
    model = Model(classes, request.extraction, request.learning, plan.decoding, classifiers)
    with gathered(job) as shapes, job.writing(unit) as file:
        gallery = Gallery.of(shapes.descriptors, classifiers.combined, request.learning)
        write_model(file, model, Examples(shapes.names, shapes.descriptors.drawings, gallery))


def _merged(job: Job, round_: int) -> list[Prototypes]:
    parts: dict[int, Prototypes] = {}
    for unit in units_of(job.plan, "merge", round_):
        with job.reading(unit) as file:
            parts |= {int(number): read_record(file[number], Prototypes) for number in file}
    return [parts[number] for number in sorted(parts)]
