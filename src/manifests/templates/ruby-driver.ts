/** The argument of `ruby -e`. The driver is sent over stdin, because shims and shells mangle a long argument. */
export const RUBY_LOADER = 'DAVIT_INPUT = STDIN.dup; eval(DAVIT_INPUT.gets.unpack1("m"), TOPLEVEL_BINDING, "davit")';

/**
 * The program that runs in the user's Ruby. It exchanges one JSON message per line with erb.ts, which finds and parses
 * partials for it in the same way as for EJS. It is a string so that any bundler includes it.
 */
export const RUBY_DRIVER = String.raw`# encoding: utf-8
Encoding.default_external = Encoding::UTF_8
%w[erb json yaml digest securerandom time set].each { |library| require library }

def davit_try(library)
  require library
rescue LoadError
  false
end

# Since Ruby 3.4 this is a gem, which Bundler hides.
unless davit_try("base64") || defined?(Base64)
  module Base64
    module_function
    def encode64(data) [data].pack("m") end
    def decode64(text) text.unpack1("m") end
    def strict_encode64(data) [data].pack("m0") end
    def strict_decode64(text) text.unpack1("m0") end
  end
end

if davit_try("active_support")
  %w[object/blank object/try numeric/time integer/time string/inflections string/filters string/strip
     hash/deep_merge hash/reverse_merge hash/keys array/conversions].each do |part|
    davit_try("active_support/core_ext/#{part}")
  end
else
  class Object
    def blank?() is_a?(String) ? match?(/\A[[:space:]]*\z/) : respond_to?(:empty?) ? empty? : !self end
    def present?() !blank? end
    def presence() self if present? end
  end
end

module Davit
  # A template may print, read, or start programs, so the conversation moves off the standard streams.
  INPUT = DAVIT_INPUT.set_encoding("UTF-8")
  OUTPUT = STDOUT.dup
  STDIN.reopen(File::NULL)
  STDOUT.reopen(File::NULL, "w")

  FREE_OF_DATA = Regexp.union(
    /\A(divided by 0|stack level too deep|cannot load such file -- \S+|\w+ can't be coerced into \w+)\z/,
    /\A(no implicit conversion (of|from) \w+ (in)?to \w+|wrong number of arguments \([\w ,.+]+\))\z/
  )

  class Context
    def initialize(variables)
      @davit_variables = variables
    end

    def partial(name, locals = {})
      source = Davit.ask(startPartial: name.to_s)
      Davit.ask(finishPartial: Davit.evaluate(source, @davit_variables, locals))
    end

    # What a template raises itself is a message for whoever runs it.
    def raise(*arguments)
      super
    rescue Exception => error
      error.instance_variable_set(:@davit_authored, true) unless arguments.empty?
      Kernel.raise
    end
    alias fail raise
  end

  class << self
    def tell(message)
      OUTPUT.puts(JSON.generate(message))
      OUTPUT.flush
    end

    def ask(message)
      tell(message)
      reply = JSON.parse(INPUT.gets, max_nesting: false)
      reply.fetch("value") { throw :refused, { refused: place(caller_locations) } }
    end

    def evaluate(source, variables, locals = nil)
      @files << source["file"]
      scope = Context.new(variables).davit_scope
      variables.merge(locals || {}).each do |name, value|
        scope.local_variable_set(name, value) if name.match?(/\A[a-z_]\w*\z/)
      end
      scope.local_variable_set(:locals, locals) if locals
      template = ERB.new(source["text"], trim_mode: "-")
      template.filename = source["file"]
      [template.result(scope)].pack("m0")
    end

    def place(frames)
      frame = (frames || []).find { |each| @files.include?(each.path) }
      frame ? { file: frame.path, line: frame.lineno } : {}
    end

    def describe(error)
      if error.is_a?(SyntaxError)
        return { file: @files.last, line: error.message[/:(\d+):/, 1]&.to_i, syntax: true }
      end
      place(error.backtrace_locations).merge(cause(error))
    end

    def cause(error)
      return { message: error.message } if error.instance_variable_get(:@davit_authored)
      case error
      when NoMethodError
        own = error.receiver.is_a?(Context)
        own ? { name: error.name } : { method: error.name, type: error.receiver.nil? ? "nil" : error.receiver.class.name }
      when NameError then { name: error.name }
      when KeyError then { message: "the key #{error.key.inspect} is not set." }
      when SystemExit then { message: error.message }
      when SystemCallError then { message: SystemCallError.new(error.errno).message }
      else error.message.match?(FREE_OF_DATA) ? { message: error.message } : { type: error.class.name }
      end
    rescue ArgumentError
      { type: error.class.name }
    end

    def serve
      while (line = INPUT.gets)
        request = JSON.parse(line, max_nesting: false)
        @files = []
        answer = catch(:refused) do
          { output: evaluate(request["source"], request["variables"]) }
        rescue SignalException
          raise
        rescue Exception => error
          { failure: describe(error) }
        end
        tell(answer)
      end
    end
  end
end

# Reopened out here, so that a template's constants are not looked up in the module.
class Davit::Context
  def davit_scope() binding end
end

Davit.serve
`;
