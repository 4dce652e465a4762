import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.sql.*;
import java.util.*;

/**
 * Runs statements on H2. Each line of input is one execution: the database's URL, the SQL and its parameters,
 * separated by tabs. A parameter is TYPE:VALUE or nothing. The SQL, the values and what is printed are UTF-8 in hex.
 */
public class Replay {
  public static void main(String[] arguments) throws Exception {
    Map<String, Connection> databases = new HashMap<>();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      String[] parts = line.split("\t", -1);
      if (!databases.containsKey(parts[0])) databases.put(parts[0], DriverManager.getConnection(parts[0]));
      try (PreparedStatement statement = databases.get(parts[0]).prepareStatement(decode(parts[1]))) {
        for (int i = 2; i < parts.length; ++i) statement.setObject(i - 1, value(parts[i]));
        System.out.println(statement.execute() ? rows(statement.getResultSet()) : "");
      }
    }
  }

  static String decode(String hex) {
    return new String(HexFormat.of().parseHex(hex), StandardCharsets.UTF_8);
  }

  static Object value(String parameter) {
    if (parameter.isEmpty()) return null;
    String[] parts = parameter.split(":", -1);
    String text = decode(parts[1]);
    return switch (parts[0]) {
      case "binary" -> HexFormat.of().parseHex(text);
      case "bit", "bigint" -> Long.valueOf(text);
      case "float", "double" -> Double.valueOf(text);
      case "date" -> java.time.LocalDate.parse(text);
      case "stamp" -> java.time.LocalDateTime.parse(text.replace(' ', 'T'));
      default -> text;
    };
  }

  static String rows(ResultSet result) throws SQLException {
    StringJoiner rows = new StringJoiner(" ");
    while (result.next()) {
      StringJoiner row = new StringJoiner(",");
      for (int i = 1; i <= result.getMetaData().getColumnCount(); ++i) {
        String text = result.getString(i);
        row.add(text == null ? "-" : HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8)));
      }
      rows.add(row.toString());
    }
    return rows.toString();
  }
}
