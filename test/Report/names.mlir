// Names from a model stay text: in a terminal, in JSON and in a browser.

// RUN: tosa-compile %s --report | FileCheck %s --check-prefix=TEXT
// RUN: tosa-compile %s --report=%t.json && %python -m json.tool %t.json | FileCheck %s --check-prefix=JSON
// RUN: tosa-compile %s --report=%t.html
// RUN: %if !sanitizers %{ %python %S/Inputs/check_page.py %t.html %t.json | FileCheck %s --check-prefix=TEXT %}

// TEXT-DAG: </title></svg><script>alert('1')</script><img src=x onerror="f()">&amp;
// TEXT-DAG: red\x1b[31m\x0aline\x9b{{.+}}größe (layers.py:7:3)

// JSON: "location": "red\u001b[31m\nline\u009b\ufffdgr\u00f6\u00dfe (layers.py:7:3)"

func.func @main(%x: tensor<64xi32>) -> tensor<64xi32> {
  %0 = tosa.abs %x : (tensor<64xi32>) -> tensor<64xi32>
      loc("</title></svg><script>alert('1')</script><img src=x onerror=\"f()\">&amp;")
  %1 = tosa.add %0, %x : (tensor<64xi32>, tensor<64xi32>) -> tensor<64xi32>
      loc("red\1B[31m\0Aline\C2\9B\FFgr\C3\B6\C3\9Fe"("layers.py":7:3))
  return %1 : tensor<64xi32>
}
