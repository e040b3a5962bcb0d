// Added to each of the formgrader's pages: shows foldlab's grades, and why a request failed.
(function () {
  var VIEWS = [
    "AssignmentUI", "NotebookUI", "SubmissionUI", "SubmittedNotebookUI",
    "StudentUI", "StudentSubmissionUI", "StudentSubmittedNotebookUI",
  ];

  function showGrade(row, model) {
    // nbgrader would show a score of null as 0.
    ["code", "written", "task"].forEach(function (kind) {
      if (model.get(kind + "_score") === null || model.get("average_" + kind + "_score") === null) {
        row.find("." + kind + "-score, .avg-" + kind + "-score").text("–");
      }
    });
    if (model.has("grade")) {
      row.find(".score, .avg-score").text(model.get("grade"));
    }
  }

  VIEWS.filter(function (name) { return window[name]; }).forEach(function (name) {
    var render = window[name].prototype.render;
    window[name].prototype.render = function () {
      render.apply(this, arguments);
      showGrade(this.$el, this.model);
    };
  });

  // A mark names the work that the marker saw, so that it cannot land on a newer copy.
  $(document).ajaxSend(function (event, request) {
    request.setRequestHeader("X-Foldlab-Work", $("#foldlab-work").attr("data-digest") || "");
  });

  $(document).ajaxError(function (event, request) {
    var message = request.responseJSON && request.responseJSON.foldlab;
    if (message) {
      $("#foldlab-error").remove();
      $("<div id='foldlab-error' class='alert alert-danger' role='alert'/>")
        .css({position: "fixed", top: 0, left: 0, right: 0, zIndex: 2000})
        .text(message)
        .appendTo("body");
    }
  });
})();
