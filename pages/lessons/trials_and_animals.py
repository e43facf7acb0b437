"""Lesson 11: why 200 trials of 10 animals are not 200 animals."""

from circpc_core.lessons.repeated_studies import ANIMALS, TRIALS, Design
from circpc_core.lessons.trials_and_animals import one_study, view
from circpc_core.project.elicitation import Elicitation
from circpc_core.ui.lessons import frame as lesson
from circpc_core.ui.lessons.controls import Slider, controls

lesson.begin(
    11,
    "Each animal has **its own direction**, and its trials scatter about that. More trials pin down those animals. "
    "Only more animals pin down the **common direction**, so 200 trials of 10 animals are not 200 animals.",
)
design = Design(
    *controls(
        Slider("animals", "Animals", ANIMALS, 10),
        Slider("trials", "Trials of each", TRIALS, 20),
        Slider("spread", "How much animals differ (SD)", (0, 10, 20, 30, 40, 60), 40, "°"),
    )
)
lesson.show(view, *design)
study = one_study(design)
data = (f"{design.animals} animals, {design.trials} trials each", study.angles)
lesson.end(
    11,
    lesson.Carry("Fit this study, allowing for animals", Elicitation(), data, animals=study.subjects),
)
