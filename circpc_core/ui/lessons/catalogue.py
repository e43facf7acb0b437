"""The list of lessons, from which the router and the index are built."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Lesson:
    number: int
    name: str
    title: str
    # The one idea, as a line on the index.
    summary: str

    @property
    def script(self) -> str:
        return f"pages/lessons/{self.name}.py"

    @property
    def url_path(self) -> str:
        return f"lesson-{self.number}"

    @property
    def heading(self) -> str:
        return f"{self.number}. {self.title}"


INDEX = "pages/lessons/index.py"
PC_PRIORS = (
    Lesson(1, "why_angles", "Why angles differ", "Average arrows, not numbers."),
    Lesson(2, "divergence", "KL divergence", "How far one density is from another depends on the order."),
    Lesson(3, "construction", "Building a PC prior", "Base model, distance, exponential, Jacobian."),
    Lesson(4, "two_bases", "Two base models", "They shrink in opposite ways, and one leaves a mass at zero."),
    Lesson(5, "prior_against_data", "Prior against data", "How many angles it takes to outvote a prior."),
    Lesson(6, "overfitting", "Overfitting", "Finding a direction in data that hardly have one."),
    Lesson(7, "wind_study", "The wind study", "The prior does not matter here, and the family does."),
)
GENERALISED = (
    Lesson(8, "wrong_model", "When the model is wrong", "Outliers, the learning rate and the β-loss."),
    Lesson(9, "product_or_pooled", "Product or pooled?", "Two ways to learn a rate from held-out data."),
    Lesson(10, "cutting_feedback", "Cutting feedback", "From the cut to Bayes, when one source is suspect."),
)
STUDY_DESIGN = (
    Lesson(
        11,
        "trials_and_animals",
        "Trials are not animals",
        "Why 200 trials of 10 animals are not 200 animals.",
    ),
)
SHAPES = (
    Lesson(12, "free_curve", "From a von Mises to any shape", "The data bend it only as far as they must."),
)
LESSONS = (*PC_PRIORS, *GENERALISED, *STUDY_DESIGN, *SHAPES)
