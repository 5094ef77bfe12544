package io.tarry.server.cli;

import com.fasterxml.jackson.databind.JsonNode;
import io.tarry.server.show.Terminal;
import java.io.PrintWriter;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The {@code --json} option, and the command's two streams. */
@SuppressWarnings("NullAway.Init") // Picocli sets the fields.
final class OutputOptions {
    @Spec(Spec.Target.MIXEE)
    CommandSpec spec;

    @Option(names = "--json", description = "Prints JSON, one object to a line.")
    boolean json;

    PrintWriter out() {
        return spec.commandLine().getOut();
    }

    /** Prints the one or the other, as was asked. */
    void print(JsonNode answer, String inWords) {
        println(out(), json ? Terminal.json(answer) : inWords);
    }

    /** For people, and never mixed into what a program reads. */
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
