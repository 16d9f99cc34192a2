"""Carrying whatever names columns and terms over to the same table under other names."""

from contextlib import suppress
from dataclasses import dataclass, replace

from msgspec import structs

from gdviz.core.expressions.table_formulas import with_new_names
from gdviz.modelling.data.columns import target_column
from gdviz.modelling.data.dataset import ModelFrame, model_frame
from gdviz.modelling.data.specs import formula_columns
from gdviz.modelling.projects.lesson import Lesson, Scene
from gdviz.modelling.projects.project import ShelvedRun, Views
from gdviz.modelling.settings import Settings
from gdviz.modelling.study import Study
from gdviz.modelling.table_settings import Cells, Edits
from gdviz.support.errors import GdvizError


@dataclass(frozen=True)
class NewNames:
    before: Study
    after: Study

    def settings(self, settings: Settings) -> Settings:
        terms = self._terms(settings) if settings.penalties else {}
        penalties = tuple((terms.get(term, term), weight) for term, weight in settings.penalties)
        return self._with_columns(settings).changed(penalties=penalties)

    def views(self, views: Views, settings: Settings) -> Views:
        """`settings` are those under the old names."""
        names = self._columns(settings)
        columns = {field: getattr(views, field) for field in ("across", "up", "colour", "effect")}
        views = structs.replace(
            views,
            sort=views.sort and (names.get(views.sort[0], views.sort[0]), views.sort[1]),
            **{field: names.get(name, name) for field, name in columns.items()},
        )
        if views.pair is None:
            return views
        terms = self._terms(settings)
        return structs.replace(views, pair=tuple(terms.get(term, term) for term in views.pair))

    def run(self, run: ShelvedRun) -> ShelvedRun:
        return replace(run, settings=self.settings(run.settings))

    def lesson(self, lesson: Lesson) -> Lesson:
        return lesson.changed(scenes=tuple(map(self._scene, lesson.scenes)))

    def _scene(self, scene: Scene) -> Scene:
        return scene.changed(
            settings=self.settings(scene.settings),
            views=self.views(scene.views, scene.settings),
            compared=tuple(r.changed(settings=self.settings(r.settings)) for r in scene.compared),
        )

    def _columns(self, settings: Settings) -> dict[str, str]:
        """The new names by the old, or none if the settings are of another table."""
        if self.before.unedited_table(settings) is not self.before.table:
            return {}
        columns = zip(self.before.table.columns, self.after.table.columns, strict=True)
        return {old.name: new.name for old, new in columns}

    def _with_columns(self, settings: Settings) -> Settings:
        if not (names := self._columns(settings)):
            return settings
        features, target = settings.features, settings.target
        new = settings.changed(
            target=target and names.get(target, target),
            features=features and tuple(names.get(name, name) for name in features),
            terms=tuple(self._formula(text, names) for text in settings.terms),
            where=tuple(self._formula(text, names) for text in settings.where),
            reference=tuple((names.get(name, name), level) for name, level in settings.reference),
            improvement=None,
            edits=settings.edits and _edits(settings.edits, names),
        )
        # A name such as "target" would change the guess.
        with suppress(GdvizError):
            meant = names[target_column(self.before.table, settings).name]
            if target_column(self.after.table, new).name != meant:
                return new.changed(target=meant)
        return new

    def _formula(self, text: str, names: dict[str, str]) -> str:
        with suppress(GdvizError):
            return with_new_names(text, formula_columns(self.before.table), names)
        return text

    def _terms(self, settings: Settings) -> dict[str, str]:
        """Terms keep their order, whatever they are called."""
        try:
            old, new = (
                _names(model_frame(study.fitted_table(each), each))
                for study, each in (
                    (self.before, settings),
                    (self.after, self._with_columns(settings)),
                )
            )
        except GdvizError:
            return {}
        return dict(zip(old, new, strict=True))


def _names(frame: ModelFrame) -> tuple[str, ...]:
    return *frame.term_names, *frame.predictors.names


def _edits(edits: Edits, names: dict[str, str]) -> Edits:
    def renamed(cells: Cells) -> Cells:
        return tuple((names.get(name, name), value) for name, value in cells)

    return structs.replace(
        edits,
        moved=tuple((row, renamed(cells)) for row, cells in edits.moved),
        added=tuple(map(renamed, edits.added)),
        checksums=tuple((names.get(name, name), value) for name, value in edits.checksums),
    )
