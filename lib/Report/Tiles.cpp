#include "lib/Report/Tiles.h"

#include "lib/Report/Figures.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using llvm::formatv;

namespace tosac::reporting {

static std::string describeTile(const TiledLayer &layer) {
  return formatv("{0}x{1}x{2}", layer.tile[0], layer.tile[1], layer.tile[2]);
}

static std::string describeTiling(const TiledLayer &layer) {
  std::vector<llvm::StringRef> parts;
  if (layer.tiles > 1)
    parts.push_back(layer.isDoubleBuffered ? "double-buffered"
                                           : "single-buffered");
  if (layer.isPrefetched)
    parts.push_back("weights fetched early");
  if (layer.findsInput)
    parts.push_back("finds its input");
  if (layer.keepsOutput)
    parts.push_back("keeps its output");
  return llvm::join(parts, ", ");
}

Section listTiles(const Report &report) {
  Section section{"Tiles, estimated",
                  {{"#", true},
                   {"op"},
                   {"result"},
                   {"tile"},
                   {"tiles", true},
                   {"scratchpad", true},
                   {"cycles", true},
                   {"engine", true},
                   {"transfers", true},
                   {"how"}}};
  for (const TiledLayer &layer : report.tiledLayers) {
    const Report::Op &op = report.ops[layer.op];
    section.rows.push_back(
        {{std::to_string(layer.op), op.name, op.type, describeTile(layer),
          formatCount(layer.tiles), formatBytes(layer.usedBytes),
          formatCount(layer.cycles), formatCount(layer.engineCycles),
          formatCount(layer.transferCycles), describeTiling(layer)},
         {},
         op.unit,
         layer.op});
  }
  return section;
}

void printTiledLayer(const TiledLayer &layer, llvm::json::OStream &json) {
  json.attribute("op", layer.op);
  json.attribute("tile", llvm::json::Array(layer.tile));
  json.attribute("tiles", layer.tiles);
  json.attribute("scratchpad_bytes", layer.usedBytes);
  json.attribute("channels_outer", layer.channelsOuter);
  json.attribute("double_buffered", layer.isDoubleBuffered);
  json.attribute("prefetched", layer.isPrefetched);
  json.attribute("finds_input", layer.findsInput);
  json.attribute("keeps_output", layer.keepsOutput);
  json.attributeObject("estimate", [&] {
    json.attribute("cycles", std::round(layer.cycles));
    json.attribute("engine_cycles", std::round(layer.engineCycles));
    json.attribute("transfer_cycles", std::round(layer.transferCycles));
    json.attribute("traffic_bytes", layer.movedBytes);
  });
}

void drawTimeline(const Report &report, llvm::raw_ostream &os) {
  constexpr double left = 80, width = 1000, lane = 26, bar = 20;
  constexpr llvm::StringRef lanes[] = {"engine", "loads", "stores"};
  double total = 0;
  for (const TiledLayer &layer : report.tiledLayers)
    total += layer.cycles;
  double scale = total > 0 ? width / total : 0, bottom = lane * 3;

  os << formatv("<svg class='memory' viewBox='0 0 {0} {1}' role='img' "
                "aria-label='The engine and its transfers over time'>\n",
                left + width + 10, bottom + 22);
  for (auto [index, name] : llvm::enumerate(lanes))
    os << formatv("<text x='{0}' y='{1}' text-anchor='end'>{2}</text>\n",
                  left - 8, index * lane + 15, name);
  double start = left;
  for (const TiledLayer &layer : report.tiledLayers) {
    const Report::Op &op = report.ops[layer.op];
    os << formatv("<a href='#op{0}' class='{1}'><title>{0} {2}: {3} of {4}, "
                  "{5} cycles</title><path class='grid' d='M{6} 0v{7}'/>",
                  layer.op, getUnitClass(report, op.unit), escapeHtml(op.name),
                  formatCount(layer.tiles), describeTile(layer),
                  formatCount(layer.cycles), start, bottom);
    for (const TiledLayer::Span &span : layer.spans)
      os << formatv("<rect style='stroke:none' x='{0:f2}' y='{1}' "
                    "width='{2:f3}' height='{3}'/>",
                    start + span.begin * scale,
                    static_cast<int>(span.lane) * lane,
                    (span.end - span.begin) * scale, bar);
    os << "</a>\n";
    start += layer.cycles * scale;
  }
  os << formatv("<text x='{0}' y='{1}'>0</text><text x='{2}' y='{1}' "
                "text-anchor='end'>{3} cycles in tiled layers</text>\n</svg>\n",
                left, bottom + 14, left + width, formatCount(total));
}

} // namespace tosac::reporting
