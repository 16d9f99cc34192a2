def test_the_predict_tab_takes_and_shows_dates(app, tmp_path):
    (path := tmp_path / "levels.csv").write_text(
        "day,level\n13/01/2024,10\n23/01/2024,15\n02/02/2024,20\n12/02/2024,25\n"
    )
    view = app.open(path).train().tab("Predict")

    def shown():
        _, *cells = (field.text(0) for field in view.inputs.cells.fields)
        return cells, view.answer.prediction.text()

    assert shown() == (["2024-01-23", "2024-01-13 to 2024-02-12"], "15")
    app.edit(view.inputs, 0, "Value ✎", "01/02/2024 12:00")
    assert shown() == (["2024-02-01 12:00:00", "2024-01-13 to 2024-02-12"], "19.75")
    app.edit(view.inputs, 0, "Value ✎", "19750")
    cells, prediction = shown()
    assert (cells[-1], prediction) == ("! not a date, such as 2024-01-31", "–")
