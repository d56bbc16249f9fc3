#include <gtest/gtest.h>

#include <algorithm>

#include "engine/table/data_table.h"
#include "kernels/random.h"
#include "tests/support/files.h"
#include "tests/support/refusal.h"

namespace brood {
namespace {

DataTable parse(std::string_view text, const TableOptions& options = {}) {
  return parse_table(text, "t.csv", options);
}

/// The names, then each row, with numbers in their shortest form.
std::string contents(const DataTable& table) {
  std::string text;
  for (int row = -1; row < table.rows(); ++row) {
    for (const TableColumn& column : table.columns)
      text += (row < 0 ? column.name : column.category(row)) + "|";
    text.back() = '\n';
  }
  return text;
}

constexpr std::string_view birds =
    "place|bill|mass|kind\nBay, north|39.1|3750|a\nCape|-0.5|980|b\nCape||4200|a\n";

TEST(TableReader, ReadsEverySpellingOfOneTableAlike) {
  for (const std::string_view text : {
           "place,bill,mass,kind\n\"Bay, north\",39.1,3750,a\nCape,-0.5,980,b\nCape,,4200,a\n",
           "place\tbill\tmass\tkind\nBay, north\t39.1\t3750\ta\nCape\t-.5\t980\tb\nCape\t\t4200\ta",
           "\xEF\xBB\xBFplace;bill;mass;kind\r\nBay, "
           "north;39,1;3750;a\r\n\r\nCape;-0,5;980;b\r\n;;;\r\nCape;NA;4200;a",
           "sep=;\nplace;bill;mass;kind\nBay, "
           "north;39,1;3.750;a\nCape;\u22120,5;980;b\nCape;#N/A;4\u00A0200,0;a\n",
           "Birds, 2024\n\nplace,bill,mass,kind\r\"Bay, "
           "north\",3.91e1,\"3,750\",a\rCape,-0.5,+980,b\rCape,?,4200.0,a\r",
           "Birds,,,\nBy:,us,,\n,size,,\nplace,bill,mass,kind\n,mm,g,\n\"Bay, "
           "north\",39.1,3750,a\nCape,-0.5,980,b\n"
           "Cape,nan,4200,a\nTotal,38.6,8930,\n3 rows\n",
           "place, bill , mass, kind,\n\"Bay, north\", 39.1, 3750, a,\n   \nCape, -0.5, 980, \" b\",\nCape, "
           ", 4200, a,\n",
           "place,bill,mass,kind\n\"Bay, north\",39.1,3750,a,\nCape,-0.5,980,b,\nCape,,4200,a,\n",
           "place,bill,mass,kind\n\"Bay, "
           "north\",\"39,1\",3750,a\nplace,bill,mass,kind\nCape,\"-0,5\",980,b\nCape,,4200,a\n",
           "place  bill mass kind\n\"Bay, north\"   39.1 3750 a\n  Cape -0.5  980 b \nCape NA 4200 a\n",
           "% caf\xE9\n@RELATION birds\n@attribute place {'Bay, north', Cape}\n@attribute 'bill' "
           "REAL\n@attribute mass "
           "integer\n@attribute kind{a,b}\n\n@data\n'Bay, north', 39.1,3750,a % first\r\n{0 Cape, 1 -0.5, 2 "
           "980, 3 b}\n"
           "{0 Cape,1 ?,2 4200}",
       }) {
    EXPECT_EQ(contents(parse(text)), birds) << text;
  }
}

TEST(TableReader, SaysHowItReadTheFile) {
  const DataTable table = parse("Title\nsize;kind\n1,250;a\n2,500;b\n");
  EXPECT_EQ(table.notes, (std::vector<std::string>{"cells separated by ';'; header on line 2",
                                                   "lines passed over as titles, units or totals: 1",
                                                   "2,500 is read as 2.5; --decimal point changes that"}));
  EXPECT_EQ(table.lines, (std::vector{3, 4}));
  EXPECT_EQ(parse("size;kind\n1,250;a\n2,500;b\n", {.decimal_comma = false}).columns[0].numbers[0], 1250);
}

TEST(TableReader, PassesOverPaddedRemarksButNotRowsWithBlanks) {
  const std::string table = "kind,x,y\na,1,2\nb,3,4\n";
  for (const char* remark : {"Source: a survey,,\n", ",,\nNotes,,\n2 rows,,\n"})
    EXPECT_EQ(parse(table + remark).rows(), 2) << remark;
  for (const char* row : {"a,,\n", "c,?,?\n", "7,,\n"}) EXPECT_EQ(parse(table + row).rows(), 3) << row;
  EXPECT_EQ(parse(table + "c,,\na,5,6\n").rows(), 4);
  EXPECT_EQ(parse("colour,kind\nred,\nred,\nblue,\n", {.header = true}).rows(), 3);
}

TEST(TableReader, TellsHeadersFromData) {
  for (const std::string_view text :
       {"a,b\n1,2\n", "400nm,401nm,class\n0.1,0.2,a\n0.3,0.4,b\n",
        "Letter,1,2,3\nT,2,8,3\nI,5,1,3\nT,4,1,6\n", "0,1,2,3\n5,1,7,0\n2,2,9,1\n",
        "id,2019,2020,2021,y\n1,5,3,4,0\n2,6,2,2,1\n", "colour,kind\nred,a\nblue,b\nred,b\n",
        "a,b\n7,1,2\n8,3,4\n"}) {
    EXPECT_TRUE(parse(text).has_header) << text;
  }
  for (const std::string_view text :
       {"1,2\n3,4\n", "4mm,5mm,a\n6mm,7mm,b\n", "1,2,3,rare\n", "5,1,3,rare\n2,2,2,a\n3,3,3,a\n",
        "?,2,a\n1,3,b\n", "red,a\nblue,b\nred,b\n", "1,5;2,5\n3,5;4,5\n", "A11,6,1\nA12,4,2\nA11,5,1\n"}) {
    const DataTable table = parse(text);
    EXPECT_FALSE(table.has_header) << text;
    EXPECT_EQ(table.rows(), std::ranges::count(text, '\n')) << text;
  }
  EXPECT_EQ(contents(parse("# made, by, hand, twice\n1,2\n3,4\n")), "column 1|column 2\n1|2\n3|4\n");
  EXPECT_EQ(contents(parse("7,5\n3,4\n", {.header = true})), "7|5\n3|4\n");
  EXPECT_EQ(parse("a,b\n3,4\n", {.header = false}).rows(), 2);
  EXPECT_EQ(contents(parse("Colour,kind\nred,a\n", {.names = {"colour"}})), "Colour|kind\nred|a\n");
}

TEST(TableReader, KeepsQuotedLineBreaksAndNamesApart) {
  const DataTable table = parse("x,x,,note\n1,2,3,\"two\nlines, \"\"quoted\"\"\"\n4,5,6,5\" disk\n");
  EXPECT_EQ(contents(table), "x|x (column 2)|column 3|note\n1|2|3|two\nlines, \"quoted\"\n4|5|6|5\" disk\n");
  EXPECT_EQ(table.lines, (std::vector{2, 4}));
}

TEST(TableReader, ReadsNumbersWithOneUnitButNotCodes) {
  const DataTable table = parse("length,price,code\n39.5 mm,\"$1,200.50\",A11\n40mm,$3,A12\n4 cm,$4,A13\n");
  EXPECT_EQ(table.columns[0].numbers[1], 40);
  EXPECT_TRUE(table.columns[0].is_word(2));
  EXPECT_EQ(table.columns[1].numbers[0], 1200.5);
  EXPECT_TRUE(table.columns[2].is_word(0));
}

TEST(TableReader, ReadsTheSparseFormat) {
  EXPECT_EQ(contents(parse("# note\n+1 1:0.5 3:-2 \r\n-1\n\n-1 qid:4\t2:1e2 1:nan # why\n")),
            "label|feature 1|feature 2|feature 3\n1|0.5|0|-2\n-1|0|0|0\n-1||100|0\n");
  EXPECT_EQ(contents(parse("0:1 1:2")), "label|feature 0|feature 1\n|1|2\n");
  EXPECT_EQ(parse("Saved 12:30\na,b\n1,2\n").format, TableFormat::delimited);
}

TEST(TableReader, KeepsNoZerosOfASparseFile) {
  std::string text;
  for (int row = 0; row < 5000; ++row) text += "1 50000:2\n";
  const DataTable table = parse(text);
  EXPECT_TRUE(table.columns[7].numbers.empty());
  EXPECT_EQ(table.columns.back().number(4999), 2);
  EXPECT_NE(fingerprint(parse("1 1:2\n1 1:0\n")), fingerprint(parse("1 1:0\n1 1:2\n")));
}

TEST(TableReader, KeepsNoZerosOfArffAndCountsItsOtherOmittedValues) {
  const auto file = [](const std::string& values) {
    std::string text = "@relation r\n";
    for (int column = 0; column < 5000; ++column)
      text += "@attribute w" + std::to_string(column) + values + "\n";
    text += "@data\n";
    for (int row = 0; row < 40'001; ++row) text += "{3 1}\n";
    return text;
  };
  const DataTable table = parse(file("{0,1}"));
  EXPECT_EQ(table.columns[2].category(9), "0");
  EXPECT_EQ(table.columns[3].category(9), "1");
  EXPECT_TRUE(refuses([&] { parse(file("{0,1,2}")); }, {"limit of 200000000 cells"}));
}

TEST(TableReader, ReadsTheEscapesOfArff) {
  EXPECT_EQ(contents(parse("@relation r\n@attribute a string\n@data\n'\\t\\n\\'\\\\\\%'\n")),
            "a\n\t\n'\\%\n");
}

TEST(TableReader, KeepsALastCategoryThatIsNamedTotal) {
  std::string text = "loss,x\npartial,1\npartial,2\n";
  for (int row = 0; row < 40; ++row) text += "total,3\n";
  EXPECT_EQ(parse(text).rows(), 42);
}

TEST(TableReader, RefusesDamageAndNamesItsPlace) {
  const auto refused = [](std::string_view text, std::initializer_list<std::string_view> phrases) {
    EXPECT_TRUE(refuses([&] { parse(text); }, phrases)) << text;
  };
  refused("", {"t.csv", "no rows"});
  refused("a,b,c\n1,2,3\n\n4,5\n6,7,8\n", {"t.csv, line 4", "2 cells", "have 3"});
  refused("a,b\n1,2\n3,4\n5,\"x\n6,y\n", {"line 4", "quote"});
  refused("a,b,c\n1,x,p\n2,\"Big\" Joe,q\n3,y,p\n4,\"z\",q\n", {"line 3", "quote"});
  refused("a,b,c\n1,x,p\n2,y,\"Big\" Joe\n3,y,\"z\"", {"line 3", "quote"});
  refused("a,b\n1,x\xC3\n2,\xA9\n", {"line 2", "UTF-8"});
  refused("a,b\n1,x\n2,caf\xE9\n", {"line 3", "UTF-8"});
  refused(std::string_view("\xFF\xFE"
                           "a\0,\0b\0",
                           8),
          {"UTF-16"});
  refused("1 1:2\n1 1:3 2:x\n", {"line 2", "2:x"});
  refused("1 1:2 1:3\n", {"line 1", "twice"});
  refused("1 1:2 4000000000:1\n", {"limit"});
  EXPECT_TRUE(refuses([] { parse("1" + std::string(300'000, ',')); }, {"limit"}));
  const std::string head = "@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n";
  refused(head + "1,z\n", {"line 5", "'z'", "'b'"});
  refused(head + "one,x\n", {"line 5", "'one' is not a number"});
  refused(head + "1\n", {"line 5", "1 values for 2"});
  refused(head + "{7 1}\n", {"line 5", "index"});
  refused(head + "{0 1, 0 2}\n", {"line 5", "twice"});
  refused(head + "1,x,{3}\n", {"weights"});
  refused("@relation r\n@attribute a {x,y\n", {"line 2", "brace"});
  refused("@relation r\n@attribute a relational\n", {"line 2", "relational"});
  EXPECT_TRUE(refuses([] { read_table("/nonexistent/t.csv"); }, {"/nonexistent/t.csv"}));
}

TEST(TableReader, RefusesAFileOverTheLimitUnread) {
  const TemporaryFolder folder;
  folder.write("t.csv", "");
  std::filesystem::resize_file(folder / "t.csv", max_table_bytes + 1);
  EXPECT_TRUE(refuses([&] { read_table(folder / "t.csv"); }, {"limit of 2000 MB"}));
}

TEST(TableReader, GivesAWholeTableOrARefusalForMangledFiles) {
  constexpr std::string_view marks = ",;\t \n\r\"'{}:%#@?-.e0\xC3";
  std::uint64_t counter = 0;
  const auto below = [&](std::size_t bound) {
    return random_below(random_bits(1, counter++), static_cast<int>(bound));
  };
  int read = 0;
  for (const std::string_view clean :
       {"Title\na,b,c\n1.5,\"x, y\",3\n2,z,4\n", "1 1:2 3:4\n-1 2:5\n",
        "@relation r\n@attribute a real\n@attribute b {x,'y'}\n@data\n1,x\n{1 y}\n"}) {
    for (int trial = 0; trial < 1000; ++trial) {
      std::string text(clean);
      for (int change = 0; change < 3; ++change)
        text.replace(below(text.size()), below(4), 1, marks[below(marks.size())]);
      try {
        const DataTable table = parse(text);
        for (const TableColumn& column : table.columns)
          ASSERT_EQ(column.numbers.size(), column.sparse ? column.rows.size() : table.lines.size()) << text;
        ++read;
      } catch (const BadInput& error) {
        ASSERT_TRUE(std::string_view(error.what()).starts_with("t.csv")) << error.what();
      }
    }
  }
  EXPECT_GT(read, 300);
}

TEST(TableReader, FingerprintFollowsTheCellsAlone) {
  const std::uint64_t plain = fingerprint(parse("a,b\n1.5,x\n2,y\n"));
  EXPECT_EQ(fingerprint(parse("a;b\r\n1,50;x\r\n2;y")), plain);
  EXPECT_NE(fingerprint(parse("a,b\n1.5,x\n3,y\n")), plain);
  EXPECT_NE(fingerprint(parse("a,b\n1.5,x\n2,z\n")), plain);
}

}  // namespace
}  // namespace brood
