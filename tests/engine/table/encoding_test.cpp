#include "engine/table/encoding.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <set>

#include "engine/table/copies.h"
#include "engine/table/folds.h"
#include "engine/table/labels.h"
#include "engine/table/table_model.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

DataTable parse(std::string_view text, const TableOptions& options = {}) {
  return parse_table(text, "t.csv", options);
}

Encoding fit(const DataTable& table, const EncodingOptions& options = {}) {
  return fit_encoding(table, choose_label(table, ""), all_rows(table), options);
}

std::vector<float> features(const Encoding& encoding, std::string_view text,
                            std::vector<std::string>* notes = nullptr) {
  const DataTable table = parse(text, options_for(encoding));
  return encode(encoding, table, all_rows(table), notes).values;
}

/// The sizes have mean 4 and, with the blanks filled in, deviation 2.
constexpr std::string_view training =
    "size,same,colour,kind\n0,7,red,a\n8,7,blue,b\n?,7,red,a\nNA,7,,b\n,7,red,a\n4,7,,a\n4,7,,b\n-,7,,b\n";

TEST(Encoding, StandardisesImputesAndEncodes) {
  const Encoding encoding = fit(parse(training));
  EXPECT_EQ(describe(encoding),
            (std::vector<std::string>{"numeric: size", "categorical: colour (2 categories)",
                                      "left out as constant: same"}));
  std::vector<std::string> notes;
  EXPECT_EQ(features(encoding, "size,colour\n0,red\n7,blue\n,green\n4,\n", &notes),
            (std::vector<float>{-2, 0, 1, 1.5, 1, 0, 0, 0, 0, 0, 0.25, 0.75}));
  EXPECT_EQ(notes, (std::vector<std::string>{"blanks given the training mean: 1 in size, 1 in colour",
                                             "unseen or rare categories, which match none: 1 in colour"}));
  EXPECT_EQ(features(fit(parse(training), {.ignored = {"3"}, .standardise = false}), "size,other\n7,1\n,1\n"),
            (std::vector<float>{7, 4}));
}

TEST(Encoding, LearnsNothingFromLabelsOrOtherRows) {
  const std::vector rows{0, 1, 2};
  EXPECT_EQ(fit_encoding(parse("x,c,y\n1,p,a\n2,q,b\n,p,a\n1000,r,b\n"), 2, rows, {}),
            fit_encoding(parse("x,c,y\n1,p,b\n2,q,a\n,p,b\n-5,q,a\n"), 2, rows, {}));
}

TEST(Encoding, BindsColumnsByName) {
  const Encoding encoding = fit(parse(training));
  EXPECT_EQ(features(encoding, "extra,Colour,kind,SIZE\nx,red,,8\n"), (std::vector<float>{2, 0, 1}));
  EXPECT_TRUE(refuses([&] { features(encoding, "size,shade\n1,red\n"); }, {"lacks", "colour"}));
  EXPECT_TRUE(refuses([&] { features(encoding, "1,7,red\n"); }, {"no header", "size, colour"}));
  EXPECT_TRUE(
      refuses([&] { features(encoding, "size,colour\n1,red\nbig,red\n"); }, {"line 3", "'size'", "'big'"}));
  EXPECT_TRUE(refuses([&] { features(encoding, "size,colour\n1e300,red\n"); }, {"line 2", "too far"}));
}

TEST(Encoding, BindsByPositionWithoutAHeader) {
  const DataTable table = parse("a,1,10\nb,3,30\na,1,10\nb,3,30\n");
  const Encoding encoding = fit_encoding(table, 0, all_rows(table), {});
  for (const std::string_view text : {"b,3,0\n", "3,0", "first,second\n3,0\n", "1 1:3\n", "1:3 7:1\n"})
    EXPECT_EQ(features(encoding, text), (std::vector<float>{1, -2})) << text;
  EXPECT_TRUE(refuses([&] { features(encoding, "1,2,3,4\n"); }, {"4 columns", "needs the 3"}));
  EXPECT_EQ(find_label(encoding, parse("b,3,0\n")), 0);
  EXPECT_EQ(find_label(encoding, parse("3,0\n")), std::nullopt);
}

TEST(Encoding, LeavesOutIdentifiersButNotAmounts) {
  std::string text = ",customer_id,name,amount,kind\n";
  for (int row = 0; row < 40; ++row) {
    text += std::to_string(row) + "," + std::to_string(row * 7919 % 1000) + ",n" + std::to_string(row) + "," +
            std::to_string(20'000 + row * 104'729 % 9973) + (row % 2 == 0 ? ",a\n" : ",b\n");
  }
  EXPECT_EQ(
      describe(fit(parse(text))),
      (std::vector<std::string>{"numeric: amount", "left out as identifier: column 1, customer_id, name"}));
  EXPECT_EQ(fit(parse(text), {.numeric = {"customer id"}, .categorical = {"name"}}).features(), 42);
  EXPECT_TRUE(refuses([&] { fit(parse(text), {.ignored = {"amount"}}); }, {"no column can be a feature"}));
  EXPECT_TRUE(refuses([&] { fit(parse(text), {.ignored = {"kind"}}); }, {"'kind'", "the label"}));
}

TEST(Encoding, KeepsABlankLastColumnInItsPlace) {
  const DataTable table = parse("0,1,10\n1,3,30\n0,1,10\n1,3,30\n");
  const Encoding encoding = fit_encoding(table, 0, all_rows(table), {});
  for (const std::string_view text : {"1,3,?\n", "1,3,NA,\n", "3,?\n", "3,\n"})
    EXPECT_EQ(features(encoding, text), (std::vector<float>{1, 0})) << text;
  EXPECT_EQ(features(encoding, "1,3,30,\n"), (std::vector<float>{1, 1}));
  EXPECT_TRUE(refuses([&] { features(encoding, "1,3,\n"); }, {"ends in a separator", "write ?"}));
  EXPECT_EQ(choose_label(parse("1,a,?\n2,b,?\n3,a,?\n4,b,?\n"), ""), 1);
}

TEST(Encoding, LeavesOutARowIndexHoweverTheRowsWereSampled) {
  const std::vector<std::string> roles{"numeric: x", "left out as identifier: column 1"};
  EXPECT_EQ(describe(fit(parse(",x,y\n907,1,a\n3,2,b\n907,1,a\n41,5,b\n"))), roles);
  std::string text = "count,x,y\n";
  std::vector<int> third;
  for (int row = 0; row < 60; ++row) {
    text += std::to_string(row) + "," + std::to_string(row % 7) + ",a\n";
    if (row % 3 == 0) third.push_back(row);
  }
  EXPECT_EQ(fit_encoding(parse(text), 2, third, {}).columns[0].role, ColumnRole::identifier);
}

TEST(Encoding, ReadsTickBoxes) {
  const Encoding encoding = fit(parse("size,done,paid,y\n1,x,,a\n3,,1,b\n1,x,1,a\n3,,,b\n"));
  std::vector<std::string> notes;
  EXPECT_EQ(features(encoding, "size,done,paid\n1,x,\n3,,1\n", &notes),
            (std::vector<float>{-1, 1, 0, 1, 0, 1}));
  EXPECT_TRUE(notes.empty());
}

TEST(Encoding, HoldsNewTablesToItsUnitsAndDecimalMark) {
  const Encoding encoding =
      fit(parse("a;b;y\n1,5 mm;1;p\n2 mm;2;q\n3 mm;3;p\n4 mm;4;q\n"), {.standardise = false});
  EXPECT_EQ(features(encoding, "a\tb\n1,250 mm\t2\n"), (std::vector<float>{1.25, 2}));
  EXPECT_EQ(features(encoding, "a\tb\n1.250\t2\n"), (std::vector<float>{1250, 2}));
  EXPECT_EQ(features(encoding, "a\tb\n1.250\t2.5\n"), (std::vector<float>{1.25, 2.5}));
  EXPECT_TRUE(refuses([&] { features(encoding, "a,b\n3.9 cm,2\n"); }, {"line 2", "'3.9 cm'", "had mm"}));
  EXPECT_TRUE(refuses([&] { features(encoding, "a,b\n3 mm,12x\n"); }, {"'12x'", "had none"}));
}

TEST(Encoding, RefusesAWordAmongNumbers) {
  const DataTable table = parse("x,y\n1,a\n2,b\nabout 3,a\n1,b\n");
  EXPECT_TRUE(refuses([&] { fit(table); }, {"t.csv, line 4, column 'x'", "'about 3'", "--categorical"}));
  EXPECT_EQ(fit(table, {.categorical = {"x"}}).features(), 3);
  EXPECT_TRUE(refuses([] { fit(parse("x,y\n1,a\n2,b\ninf,a\n1,b\n")); }, {"'inf'"}));
}

TEST(Encoding, FindsAnAccentedNameOrCategoryHoweverItIsSpelt) {
  const Encoding encoding = fit(parse("caf\u00E9,y\n\u00E9,a\ne\u0301,b\no,a\no,b\n"));
  EXPECT_EQ(encoding.features(), 2);
  EXPECT_EQ(features(encoding, "CAFE\u0301,z\ne\u0301,1\n"), (std::vector<float>{0, 1}));
}

TEST(Encoding, RefusesIndicesFromZeroForColumnsThatCountFromOne) {
  const Encoding encoding = fit(parse("x,z,y\n1,1,a\n2,3,b\n1,2,a\n2,5,b\n"));
  EXPECT_TRUE(refuses([&] { features(encoding, "1 0:1 1:3\n"); }, {"index 0"}));
}

TEST(Encoding, KeepsTheZerosOfWordCountsWhateverTheFormat) {
  std::string dense;
  std::string sparse;
  for (int row = 0; row < 20; ++row) {
    dense += std::to_string(row % 2);
    sparse += std::to_string(row % 2);
    for (int column = 1; column <= 1000; ++column) {
      const int count = column % 20 == row ? -4 : column == 1 && row == 2 ? 1 : 0;
      dense += "," + std::to_string(count);
      if (count != 0) sparse += " " + std::to_string(column) + ":" + std::to_string(count);
    }
    dense += '\n';
    sparse += '\n';
  }
  const auto encoded = [](const std::string& text) {
    const DataTable table = parse(text);
    return encode(fit_encoding(table, 0, all_rows(table), {}), table, std::vector{2, 7});
  };
  const svm::Features rows = encoded(sparse);
  EXPECT_EQ(rows, encoded(dense));
  EXPECT_EQ(rows.starts, (std::vector<std::size_t>{0, 51, 101}));
  EXPECT_EQ(std::vector(rows.indices.begin(), rows.indices.begin() + 3), (std::vector{0, 1, 21}));
  EXPECT_EQ(std::vector(rows.values.begin(), rows.values.begin() + 3), (std::vector<float>{0.25, -1, -1}));
}

TEST(Encoding, KeepsTheSpreadOfAColumnFarFromZeroAmongWordCounts) {
  std::string text;
  for (int row = 0; row < 20; ++row) {
    text += std::to_string(row % 2) + " 1:" + std::to_string(2000 + row % 5) +
            " 2:" + std::to_string(-90 - row % 5) + (row % 2 == 0 ? " 3:0.25" : " 3:0.5");
    for (int column = 4 + row; column < 1004; column += 20) text += " " + std::to_string(column) + ":1";
    text += '\n';
  }
  const DataTable table = parse(text);
  const svm::Features rows = encode(fit(table), table, std::vector{3});
  ASSERT_TRUE(rows.is_sparse());
  EXPECT_EQ(std::vector(rows.values.begin(), rows.values.begin() + 4),
            (std::vector<float>{0.75, -0.75, 0.5, 1}));
}

TEST(Encoding, StandardisesTheZerosThatANarrowSparseFileLeavesOut) {
  const DataTable table = parse("1 1:4 2:7\n2 2:7\n1 1:4 2:7\n2 2:7\n");
  EXPECT_EQ(encode(fit(table), table, all_rows(table)).values, (std::vector<float>{1, -1, 1, -1}));
}

TEST(Encoding, GivesInBatchesWhatItGivesAtOnce) {
  std::string text;
  for (int row = 0; row < 20'000; ++row)
    text += row % 3 == 0 ? "1 1:nan\n" : "2 1:" + std::to_string(row % 7) + "\n";
  const DataTable table = parse(text);
  std::vector<std::string> notes;
  std::vector<float> values;
  int batches = 0;
  encode_in_batches(fit(table), table, all_rows(table), &notes,
                    [&](std::span<const int>, const svm::Features& some) {
                      values.insert(values.end(), some.values.begin(), some.values.end());
                      ++batches;
                    });
  EXPECT_GT(batches, 1);
  EXPECT_EQ(values, encode(fit(table), table, all_rows(table)).values);
  EXPECT_EQ(notes, std::vector<std::string>{"blanks given the training mean: 6667 in feature 1"});
}

TEST(Encoding, CountsNamesAsAModelStoresThemAndAgainWhenRefitted) {
  for (const auto& [letter, bytes] : {std::pair('\x01', 7), {'\\', 4}}) {
    const std::string word(max_encoding_letters / bytes + 1, letter);
    const DataTable table = parse("x,y\nu,a\nv,b\nu,a\n" + word + ",b\n", {.header = true});
    const Encoding encoding = fit_encoding(table, 1, std::vector{0, 1, 2}, {});
    EXPECT_TRUE(refuses([&] { refit_encoding(encoding, table, all_rows(table)); }, {"10 MB", "'x'"}));
  }
}

TEST(Encoding, AtItsLimitsFitsTheHeaderOfAModel) {
  constexpr int parts = 100;  // one is written
  constexpr double longest = -1.2345678901234567e-100;
  constexpr float longest_float = -1.2345678e-20F;
  TableModel model{.machine = {.counts = {0, 0}}};
  std::vector<EncodedColumn>& columns = model.encoding.columns;
  columns.assign(max_table_columns / parts,
                 {"n", ColumnRole::numeric, longest, longest, {}, {longest_float}, "u"});
  columns.push_back({std::string(max_encoding_letters / parts, 'n'), ColumnRole::categorical});
  columns.back().categories.resize(max_features / parts);
  columns.back().blank_features.assign(max_features / parts, longest_float);
  const TemporaryFolder folder;
  write_table_model(folder / "model", model);
  // Each class has two spellings, in which a letter takes up to 7 bytes, and each pair of classes a number.
  constexpr int class_bytes = max_table_classes * (2 * 7 * max_class_letters + max_table_classes / 2 * 25);
  EXPECT_LT(std::filesystem::file_size(folder / "model") * parts + class_bytes, 100'000'000);
}

TEST(Encoding, RefusesWhatPassesALimit) {
  const std::string long_word(max_encoding_letters, 'w');
  EXPECT_TRUE(refuses([&] { fit(parse("x,y\n" + long_word + ",a\nv,b\nv,a\nv,b\n", {.header = true})); },
                      {"10 MB", "'x'"}));
  const DataTable classes = parse("1,a\n2,a\n3,a\n4," + long_word.substr(0, 1001));
  EXPECT_TRUE(refuses([&] { find_classes(classes, 1); }, {"line 4", "1000 bytes"}));
  std::string text;
  for (int row = 0; row < 1002; ++row) text += "1," + std::to_string(row / 2) + "\n";
  EXPECT_TRUE(refuses([&] { find_classes(parse(text), 1); }, {"more than 500"}));

  const DataTable rows = parse(text);
  Encoding wide = fit_encoding(rows, 0, all_rows(rows), {});
  wide.format = TableFormat::libsvm;
  wide.columns.resize(200'000, wide.columns.front());
  text.clear();
  for (int row = 0; row < 1001; ++row) text += "1 1:1\n";
  EXPECT_TRUE(refuses([&] { features(wide, text); }, {"200000 features", "limit"}));
}

TEST(Encoding, RefusesMoreThanAMillionFeatures) {
  std::string text;
  for (int row = 0; row < 150; ++row) text += "a,v" + std::to_string(row % 100) + "\n";
  DataTable table = parse(text);
  table.columns.resize(10'002, table.columns.back());
  EXPECT_TRUE(refuses([&] { fit_encoding(table, 0, all_rows(table), {}); }, {"1000100 features"}));
}

TEST(Labels, AreFoundByNameOrPlace) {
  const DataTable named = parse("x,Class,2\n1,a,1\n2,b,1\n3,a,2\n4,b,2\n");
  EXPECT_EQ(choose_label(named, ""), 1);
  EXPECT_EQ(choose_label(named, "3"), 2);
  EXPECT_EQ(choose_label(named, "X"), 0);
  EXPECT_TRUE(refuses([&] { choose_label(named, "4"); }, {"no column '4'", "x, Class, 2"}));
  EXPECT_TRUE(refuses([&] { find_classes(named, 0); }, {"'x' cannot be the label", "--label"}));
  EXPECT_EQ(choose_label(parse("0,0.1\n1,0.2\n0,0.3\n1,0.4\n"), ""), 0);
  EXPECT_TRUE(refuses([] { find_classes(parse("1,a\n2,a\n"), 1); }, {"same value"}));
  EXPECT_TRUE(refuses([] { choose_label(parse("x,y\n"), ""); }, {"only a header"}));
}

TEST(Labels, AreNeverAFeatureOfALibsvmFile) {
  const DataTable table = parse("1 1:1 2:5\n2 1:2 2:6\n1 1:2 2:7\n2 1:1 2:8\n");
  for (const char* choice : {"", "1", "label"}) EXPECT_EQ(choose_label(table, choice), 0);
  EXPECT_TRUE(refuses([&] { choose_label(table, "2"); }, {"LIBSVM", "leave out --label"}));
}

TEST(Labels, JoinSpellingsOfANumberAndSkipBlanks) {
  const DataTable table = parse("1,10\n2,+2\n3,2.0\n4,\n5,1e1\n6,NA\n");
  Classes classes = find_classes(table, 1);
  EXPECT_EQ(classes.names, (std::vector<std::string>{"+2", "10"}));
  EXPECT_EQ(labels_of(table, 1, classes), (std::vector{1, 0, 0, no_label, 1, no_label}));
  EXPECT_EQ(labels_of(parse("1,2\n1,7\n"), 1, classes), (std::vector{0, 2}));
  EXPECT_EQ(classes.names.back(), "7");
}

TEST(Labels, AreWordsInFrontRatherThanManyNumbersAtTheEnd) {
  for (const auto& [values, label] : {std::pair(16, 0), {10, 1}}) {
    std::string text = "letter,x\n";
    for (int row = 0; row < 64; ++row)
      text += (row % 2 == 0 ? "A," : "B,") + std::to_string(row % values) + "\n";
    EXPECT_EQ(choose_label(parse(text), ""), label);
  }
}

TEST(Labels, TakeADashForABlankOnlyAmongNumbers) {
  const DataTable table = parse("x,y\n1,0\n2,1\n3,.\n4,0\n5,-\n6,1\n");
  Classes classes = find_classes(table, 1);
  EXPECT_EQ(labels_of(table, 1, classes), (std::vector{0, 1, no_label, 0, no_label, 1}));
  EXPECT_EQ(labels_of(parse("x,y\n1,-\n"), 1, classes), std::vector{no_label});
  Classes signs = find_classes(parse("x,y\n1,+\n2,-\n3,+\n4,-\n"), 1);
  EXPECT_EQ(labels_of(parse("x,y\n1,-\n"), 1, signs), std::vector{1});
}

/// Of 300 rows, whose cells between an identifier and a label are `cells(row)`.
std::vector<int> originals_of(const std::function<std::vector<int>(int)>& cells) {
  std::string text;
  for (int row = 0; row < 300; ++row) {
    text += std::to_string(row);
    for (const int cell : cells(row)) text += "," + std::to_string(cell);
    text += row % 7 < 3 ? ",a\n" : ",b\n";
  }
  const DataTable table = parse(text);
  return find_originals(table, fit(table), all_rows(table), 2);
}

TEST(Copies, ShareAFoldWhateverTheirLabelsAndIdentifiers) {
  const std::vector<int> originals = originals_of([](int row) {
    return std::vector{row % 50, row % 50 * 3};
  });
  const std::vector<int> folds = stratified_folds(std::vector(300, 0), 5, 1, originals);
  for (int row = 0; row < 300; ++row) {
    EXPECT_EQ(originals[row], row % 50);
    EXPECT_EQ(folds[row], folds[row % 50]);
  }
  EXPECT_EQ(std::ranges::count(folds, 4), 60);
}

TEST(Copies, AreNotRepeatsThatChanceExplains) {
  const auto distinct = [](const std::vector<int>& rows) {
    return std::set(rows.begin(), rows.end()).size();
  };
  const std::vector<int> all = originals_of([](int row) { return std::vector{row % 30}; });
  EXPECT_EQ(distinct(all), 300);
  EXPECT_EQ(distinct(originals_of([](int row) { return std::vector(12, row % 4); })), 300);
  const auto mostly_zeros = [](int row) {
    std::vector<int> cells(4);
    if (row < 100) cells[row % 4] = 5 * row + 1;
    return cells;
  };
  EXPECT_EQ(distinct(originals_of(mostly_zeros)), 300);

  std::vector<int> labels(300);
  std::fill_n(labels.begin(), 77, 1);
  EXPECT_EQ(stratified_folds(labels, 10, 3, all), stratified_folds(labels, 10, 3));
}

TEST(Folds, SpreadRareClassesEvenly) {
  std::vector<int> labels(1003, 0);
  std::fill_n(labels.begin(), 20, 1);
  std::fill_n(labels.begin() + 20, 3, 2);
  const std::vector<int> folds = stratified_folds(labels, 10, 5);
  std::vector<std::vector<int>> counts(10, std::vector<int>(3));
  for (std::size_t row = 0; row < labels.size(); ++row) ++counts.at(folds[row])[labels[row]];
  for (const std::vector<int>& fold : counts) {
    EXPECT_EQ(fold[0], 98);
    EXPECT_EQ(fold[1], 2);
    EXPECT_LE(fold[2], 1);
  }
  EXPECT_NE(stratified_folds(labels, 10, 6), folds);
}

TEST(Samples, KeepProportionsAndRareClasses) {
  std::vector<int> labels(10'000, 0);
  std::fill_n(labels.begin(), 3000, 1);
  std::fill_n(labels.begin() + 3000, 150, 2);
  std::fill_n(labels.begin() + 3150, 7, 3);
  const std::vector<int> sample = stratified_sample(labels, 1000, 1);
  std::vector<int> counts(4);
  for (const int row : std::set(sample.begin(), sample.end())) ++counts[labels[row]];
  EXPECT_EQ(counts, (std::vector{684, 300, 100, 7}));
  EXPECT_NE(stratified_sample(labels, 1000, 2), sample);
  EXPECT_EQ(stratified_sample(std::vector{1, 0, 1}, 100, 1), (std::vector{0, 1, 2}));
}

TEST(PublicTables, LoadWithDefaultsOrALabel) {
  const char* folder = std::getenv("BROOD_TABLES");
  if (folder == nullptr) GTEST_SKIP() << "BROOD_TABLES names no folder";
  struct Expected {
    const char* file;
    const char* label;
    std::vector<int> rows_classes_features;
  };
  for (const Expected& expected : std::vector<Expected>{{"sonar.csv", "", {208, 2, 60}},
                                                        {"heart_scale", "", {270, 2, 13}},
                                                        {"penguins.csv", "", {344, 3, 9}},
                                                        {"ionosphere.csv", "", {351, 2, 33}},
                                                        {"breast-cancer-wisconsin.data", "", {699, 2, 9}},
                                                        {"pima-indians-diabetes.csv", "", {768, 2, 8}},
                                                        {"german.csv", "", {1000, 2, 61}},
                                                        {"segment-challenge.arff", "", {1500, 7, 18}},
                                                        {"svmguide1.csv", "", {3089, 2, 4}},
                                                        {"phoneme.csv", "", {5404, 2, 5}},
                                                        {"letter-recognition.data", "", {20000, 26, 16}}}) {
    const DataTable table = read_table(std::filesystem::path(folder) / expected.file);
    const int label = choose_label(table, expected.label);
    EXPECT_EQ((std::vector{table.rows(), find_classes(table, label).size(),
                           fit_encoding(table, label, all_rows(table), {}).features()}),
              expected.rows_classes_features)
        << expected.file;
  }
}

}  // namespace
}  // namespace brood
