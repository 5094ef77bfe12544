package io.tarry.server.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** {@code tarry completion}: prints the script with which a shell completes commands and options. */
@Command(
        name = "completion",
        description = "Prints the script for tab completion in bash and zsh. Use it with: source <(tarry completion)")
@SuppressWarnings("NullAway.Init") // Picocli sets the field.
public final class CompletionCommand implements Runnable {
    @Spec
    CommandSpec spec;

    @Override
    public void run() {
        OutputOptions.println(
                spec.commandLine().getOut(),
                AutoComplete.bash(spec.root().name(), spec.root().commandLine()));
    }
}
