package io.tarry.scheduler.rule;

import com.cronutils.model.Cron;
import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.field.CronFieldName;
import com.cronutils.model.field.expression.And;
import com.cronutils.model.field.expression.Between;
import com.cronutils.model.field.expression.Every;
import com.cronutils.model.field.expression.FieldExpression;
import com.cronutils.model.field.expression.On;
import com.cronutils.model.field.value.IntegerFieldValue;
import com.cronutils.model.field.value.SpecialChar;
import com.cronutils.parser.CronParser;
import java.time.DayOfWeek;
import java.time.LocalDate;
import java.util.BitSet;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Turns the text of a cron rule into a {@link CronRule}. The cron-utils library parses the text, and this class lists the values that each
 * field matches. Each failure is an {@link IllegalArgumentException} whose message continues "the value ...".
 */
final class CronSyntax {
    private static final CronParser PARSER =
            new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.SPRING53));
    private static final int UNIX_FIELDS = 5;
    private static final int DAYS_IN_WEEK = 7;
    private static final int MAX_WEEKS_IN_MONTH = 5;

    private CronSyntax() {}

    static CronRule parse(String text) {
        String[] fields = text.toLowerCase(Locale.ROOT).split("[\\h\\v]+", -1);
        boolean isUnix = fields.length == UNIX_FIELDS;
        if (!isUnix && fields.length != (text.startsWith("@") ? 1 : UNIX_FIELDS + 1)) {
            throw new IllegalArgumentException("has %d field(s), and a rule has five or six".formatted(fields.length));
        }
        Cron cron = parseSixFields((isUnix ? "0 " : "") + String.join(" ", fields));
        Predicate<LocalDate> dayOfMonth = anyOf(field(cron, CronFieldName.DAY_OF_MONTH), CronSyntax::dayOfMonth);
        // A step over all days of the week starts on Sunday in Unix, and on Monday in Spring.
        Predicate<LocalDate> dayOfWeek =
                anyOf(field(cron, CronFieldName.DAY_OF_WEEK), part -> dayOfWeek(part, isUnix ? 0 : 1));
        boolean eitherDay = isUnix && isRestricted(fields[2]) && isRestricted(fields[4]);
        return new CronRule(
                values(field(cron, CronFieldName.SECOND), 0, 59),
                values(field(cron, CronFieldName.MINUTE), 0, 59),
                values(field(cron, CronFieldName.HOUR), 0, 23),
                eitherDay ? dayOfMonth.or(dayOfWeek) : dayOfMonth.and(dayOfWeek),
                values(field(cron, CronFieldName.MONTH), 1, 12));
    }

    private static Cron parseSixFields(String text) {
        if (text.contains("|")) {
            throw new IllegalArgumentException("joins several rules with '|'; send each under an id of its own");
        }
        try {
            return PARSER.parse(text);
        } catch (RuntimeException e) { // The library reports bad input with several kinds of exception.
            String reason = String.valueOf(e.getMessage()).replace("Failed to parse cron expression. ", "");
            throw new IllegalArgumentException(
                    "is not a cron rule ("
                            + reason.replaceAll("\\P{Print}", "?").strip() + ")",
                    e);
        }
    }

    private static FieldExpression field(Cron cron, CronFieldName name) {
        return cron.retrieve(name).getExpression();
    }

    /** As in Unix, a field that starts with a star counts as unrestricted, even if it has a step. */
    private static boolean isRestricted(String field) {
        return !field.startsWith("*") && !field.equals("?");
    }

    private static Predicate<LocalDate> anyOf(
            FieldExpression field, Function<FieldExpression, Predicate<LocalDate>> ofPart) {
        return field instanceof And list
                ? list.getExpressions().stream()
                        .map(ofPart)
                        .reduce(Predicate::or)
                        .orElseThrow()
                : ofPart.apply(field);
    }

    private static Predicate<LocalDate> dayOfMonth(FieldExpression part) {
        if (!(part instanceof On day) || isPlain(day)) {
            BitSet days = values(part, 1, 31);
            return date -> days.get(date.getDayOfMonth());
        }
        int number = day.getTime().getValue();
        SpecialChar letter = day.getSpecialChar().getValue();
        if (letter == SpecialChar.W) {
            return date -> number <= date.lengthOfMonth() && date.equals(nearestWeekday(date.withDayOfMonth(number)));
        }
        if (number >= 0) {
            throw new IllegalArgumentException("has a number before L in its day of the month; write L, L-3 or LW");
        }
        if (letter == SpecialChar.LW) {
            return date -> date.equals(nearestWeekday(date.withDayOfMonth(date.lengthOfMonth())));
        }
        int daysBeforeLast = Math.max(day.getNth().getValue(), 0);
        return date -> date.getDayOfMonth() == date.lengthOfMonth() - daysBeforeLast;
    }

    /** Returns the day from Monday to Friday that is nearest to a date, within the same month. */
    private static LocalDate nearestWeekday(LocalDate date) {
        if (date.getDayOfWeek() == DayOfWeek.SATURDAY) {
            return date.plusDays(date.getDayOfMonth() == 1 ? 2 : -1);
        }
        if (date.getDayOfWeek() == DayOfWeek.SUNDAY) {
            return date.plusDays(date.getDayOfMonth() == date.lengthOfMonth() ? -2 : 1);
        }
        return date;
    }

    private static Predicate<LocalDate> dayOfWeek(FieldExpression part, int firstDay) {
        if (!(part instanceof On day) || isPlain(day)) {
            var days = new BitSet();
            values(part, firstDay, DAYS_IN_WEEK).stream().forEach(number -> days.set(number % DAYS_IN_WEEK));
            return date -> days.get(weekdayOf(date));
        }
        int weekday = day.getTime().getValue() % DAYS_IN_WEEK;
        int week = day.getNth().getValue();
        boolean isLast = day.getSpecialChar().getValue() == SpecialChar.L;
        if (weekday < 0 || (!isLast && (week < 1 || week > MAX_WEEKS_IN_MONTH))) {
            throw new IllegalArgumentException(
                    "names no day of the week; write FRIL for the last Friday, or FRI#2 for the second");
        }
        return date -> weekdayOf(date) == weekday
                && (isLast
                        ? date.getDayOfMonth() + DAYS_IN_WEEK > date.lengthOfMonth()
                        : (date.getDayOfMonth() - 1) / DAYS_IN_WEEK + 1 == week);
    }

    /** Numbers the days from 0 for Sunday. */
    private static int weekdayOf(LocalDate date) {
        return date.getDayOfWeek().getValue() % DAYS_IN_WEEK;
    }

    private static boolean isPlain(On value) {
        return value.getSpecialChar().getValue() == SpecialChar.NONE;
    }

    /** Lists the numbers that a field matches. A star stands for those from {@code min} to {@code max}. */
    private static BitSet values(FieldExpression field, int min, int max) {
        var values = new BitSet();
        if (field instanceof And list) {
            list.getExpressions().forEach(part -> values.or(values(part, min, max)));
            return values;
        }
        FieldExpression range = field instanceof Every every ? every.getExpression() : field;
        int first = min;
        int last = max;
        if (range instanceof On on && isPlain(on)) {
            first = on.getTime().getValue();
            last = field instanceof Every ? max : first;
        } else if (range instanceof Between between
                && between.getFrom() instanceof IntegerFieldValue from
                && between.getTo() instanceof IntegerFieldValue to) {
            first = from.getValue();
            // The library lets only a range of days of the week run backwards, as SUN-THU and FRI-MON do.
            last = to.getValue() < first ? to.getValue() + DAYS_IN_WEEK : to.getValue();
        } else if (range instanceof On || range instanceof Between) {
            throw new IllegalArgumentException("has L, W or # in a range or a step");
        }
        int step = field instanceof Every every ? every.getPeriod().getValue() : 1;
        for (int value = first; value <= last; value += step) {
            values.set(value);
        }
        return values;
    }
}
