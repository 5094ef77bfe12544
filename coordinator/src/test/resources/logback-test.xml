<configuration>
  <!-- Off unless -Dlog.level=INFO is given, because the tests cause faults on purpose. -->
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <pattern>%level %logger{0} %message%n</pattern>
    </encoder>
  </appender>
  <root level="${log.level:-OFF}">
    <appender-ref ref="console"/>
  </root>
</configuration>
