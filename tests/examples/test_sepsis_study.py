from examples.sepsis_study import run_study


def test_the_ten_iterations(real_data):
    weeks, alarms = run_study(real_data)

    def iterations(kind, severity):
        wanted = [a for a in alarms if (a["kind"], a["severity"]) == (kind, severity)]
        return {alarm["iteration"] for alarm in wanted if alarm["state"] != "resolved"}

    clean = weeks.drop([6, 8, 10])
    assert weeks.drift_level[[6, 8, 10]].tolist() == ["minor", "major", "major"]
    assert clean.drift_level.tolist() == ["none"] * 7
    assert set(clean.decision) <= {"approve", "not_enough_evidence"}
    assert (weeks.rule[10], weeks.decision[10]) == ("P1", "reject")
    assert iterations("input_drift", "info") | iterations("input_drift", "warning") <= {6, 10}
    assert iterations("input_drift", "critical") == {8, 10}
    assert iterations("performance", "critical") == {10}
