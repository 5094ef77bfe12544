package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Terminal;
import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --json} option, and access to the command's standard output and standard error. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class OutputOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(names = "--json", description = "Prints JSON, one object per line.")
    boolean json;

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    /** Prints the JSON if {@code --json} was given, and otherwise the text. */
    void print(JsonNode answer, String inWords) {
        println(out(), json ? Terminal.json(answer) : inWords);
    }

    /** Prints a message for the user to standard error, so that it is not mixed into output that a program reads. */
    void note(String text) {
        spec.commandLine().getErr().println(text);
    }

    static void println(PrintWriter out, String line) {
        out.println(line);
        if (out.checkError()) {
            throw new CommandFailure("The output was closed, or its disk is full. What was written is incomplete.");
        }
    }
}
