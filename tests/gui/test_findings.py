from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

BEST = "Standardize (all runs), rate 0.5: done in 1 step"


def offered(user):
    panel = user.window.findings
    user.qtbot.waitUntil(lambda: bool(panel.offers.repairs))
    user.wait()
    return panel


def test_one_click_repairs_the_run_and_undo_takes_it_back(user):
    panel = offered(user)
    assert panel.headline.text() == "0.017 is above this bowl's limit of 0.01666."
    user.click(BEST)
    assert user.cell(3, "Within 1% at") == "step 1"
    assert panel.detail.text() == "Converged: within 1% of the best loss at step 1."
    assert not panel.headline.isVisible() and not panel.offers.isVisible()
    user.press("Ctrl+Z")
    assert user.cell(3, "Verdict") == "Diverged"
    assert offered(user).offers.repairs[0].label == BEST


def test_findings_are_shown_one_at_a_time(user):
    user.type("Learning rate", "0.001")
    panel = offered(user)
    assert "16.7 times below the limit" in panel.headline.text()
    user.click("Next finding")
    assert "263 times steeper" in panel.headline.text()
    user.click("Next finding")
    assert "16.7 times below the limit" in panel.headline.text()


def test_an_edit_withdraws_the_old_repairs_at_once(user):
    panel = offered(user)
    user.type("Learning rate", "0.02", wait=False)
    assert not panel.offers.buttons[0].isVisible()


def test_a_drag_changes_the_words_but_moves_nothing(user):
    panel, slider = offered(user), user.find("Learning rate slider")
    place = panel.geometry()
    QTest.mousePress(slider, Qt.LeftButton, pos=QPoint(round(slider.x_of(0.1)), 10))
    for share in (0.2, 0.7, 1.0):
        QTest.mouseMove(slider, QPoint(round(slider.x_of(share)), 10))
        user.wait()
        assert panel.geometry() == place
    QTest.mouseRelease(slider, Qt.LeftButton)
    assert "above this bowl's limit" in offered(user).headline.text()


def test_in_a_small_panel_labels_wrap_and_further_repairs_go_into_a_menu(user):
    panel = offered(user)
    panel.setFixedSize(260, 120)
    user.wait()
    best = user.find(BEST)
    assert best.sizeHint().width() <= best.width() < 260
    user.click("More…")
    menu = panel.offers.menu
    QTest.mouseClick(menu, Qt.LeftButton, pos=menu.actionGeometry(menu.actions()[0]).center())
    user.wait()
    assert (user.session.training.rate, user.cell(3, "Verdict")) == (0.015, "Converged")


def test_nothing_is_given_away_while_a_question_is_open(user):
    panel = offered(user)
    user.session.look(concealed=True)
    user.wait()
    assert not panel.headline.isVisible() and not panel.offers.isVisible()
    assert panel.property("role") == "card"
    user.session.look(concealed=False)
    assert offered(user).headline.isVisible()
