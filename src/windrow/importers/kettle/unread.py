"""Judges the options that a file sets and its translator never read. New versions keep adding some."""

import re
from fnmatch import translate

from windrow.importers.kettle.project import Project
from windrow.importers.kettle.settings import Settings, refuse_option
from windrow.language import tr

# Types, and paths of their options that may go unread: those that change no data, those that count only
# with another option, and those that the manual lists as differences.
_PASSED_OVER = {
    "*": """GUI/* xloc yloc draw nr copies distribute description parallel attributes* partitioning/*
        remotesteps/* row-meta/* cached_row_meta* *cache* *Cache commit use_batch useBatch buffer_size
        lazy_conversion* compress* directory directory_path loglevel log*file logext set_*logfile
        specification_method *_object_id run_configuration runConfiguration wait_until_finished
        *create*parent* *Parent* create_destination_folder *FailIfNoFile failIfNoFile *ot_open_new* DoNotOpen*
        *add_to_result_filenames add*result* addResultFile AddToResult isaddresult *date_time_format
        rownum_field resetrownumber rownumByFile include_field accept_* nr_errors_less_than limit_folders
        file/name file/file_required file/include_subfolders file/filemask file/exclude_filemask files/file/*
        *_files_extension error_line_skipped readurl IsAFile IsIgnoreEmptyFile XmlField valueField
        *_Field dynamic_include_subfolders fileNameField *password *Password *Timeout""",
    "ABORT Abort WriteToLog": "always_log_rows displayHeader limitRowsNumber",
    "Blocking* GroupBy JoinRows SortRows": "*prefix sort_size free_memory */presorted */collator_strength",
    "*BulkLoader": """delimiter enclosure escape_char encoding local fifo_file_name bulk_size PsqlPath
        stop_on_error""",
    "CHECK_DB_CONNECTIONS": "*/waittime",
    "CloneRow": "nrclones nrclonefield clone*field",
    "CombinationLookup DimensionLookup": "crcfield fields/return/* m??_year start_date_* sequence",
    "ConcatFields": "enclosure* format header encoding file/* fields/field/*",
    "COPY_FILES MOVE_FILES UNZIP ZIP_FILE": """*_configuration_name *moved* movetodirectory createMoveTo*
        destinationFolder compressionrate nr_limit create_move_to_folder setOriginalModificationDate
        createfolder *_empty_folders *Moved* SpecifyMoveFormat""",
    "CsvInput CSVInput": "format newline_possible filename* include_filename",
    "DBJoin DBLookup DBProc": "parameter/field/type lookup/arg/type result/type auto_commit */name2",
    "Delete InsertUpdate SynchronizeAfterMerge Update": "lookup/key/name* skip_lookup ignore_flag_field",
    "DELETE_RESULT_FILENAMES ADD_RESULT_FILENAMES": "*",
    "DynamicS*Row": "query_only_on_change",
    "EVAL_TABLE_CONTENT": "custom_sql schemaname tablename is_usevars *_result*",
    "ExcelInput": "encoding spreadsheet_type",
    "ExcelOutput TypeExitExcelWriter*": """custom/* template/* fields/field/* encoding file/if_sheet_exists
        file/autosize* file/*temp* file/stream_data file/retain_null_values file/nullisblank makeSheetActive
        rowWritingMethod forceFormulaRecalculation leaveExistingStylesUnchanged append*
        extend_data_validation""",
    "ExecS* SQL": "single_statement sendOneStatement sqlfilename arguments/* quoteString set_params",
    "*Executor": "execution_* result_* filename",
    "FieldSplitter": "*/idrem",
    "FilterRows JoinRows": "compare/*",
    "FixedInput": "line_width file_type",
    "FuzzyMatch": "maxMatches outputvaluefield separator lookup/value/* m*imalValue caseSensitive",
    "*GroupBy": "fields/field/subject fields/field/valuefield linenr_fieldname add_linenr give_back_row",
    "GroupBy": "field_ignore",
    "GetTableNames": "include* sche*NameField",
    "getXMLData": "ignorecomments namespaceaware",
    "getXMLData Json* LoadFileInput": "encoding defaultPathLeafToNull file/ext* file/add_*",
    "HTTP* Http* Rest": "url urlField closeIdle* applicationType bodyField preemptive proxyPort",
    "IfNull": "replaceAll* setEmptyStringAll selectValuesType fields/* valuetypes/*",
    "JOB PIPELINE TRANS WORKFLOW": """add_date add_time clear_rows params_from_previous parameters/parameter/*
        filename argument* expand_remote_job pass_export follow_abort_remote logging_remote_work""",
    "JsonInput": "includeNulls",
    "JsonOutput": "file/*",
    "MAIL Mail": """contact_* encoding importance include_date only_comment priority sensitivity use_Priority
        auth_* secureconnectiontype use_secure_auth filetypes/* zip_*""",
    "MailValidator": "timeout emailSender *defaultSMTP* isdynamicDefaultSMTP",
    "*Mapping*": """*/main_path */inherit_all_vars */description allow_multiple_* filename */rename_on_output
        */select_unspecified""",
    "PropertyInput": "ini_section_field",
    "RegexEval": "fields/* unicode unix",
    "ReplaceString": "*/replace_field_by_string */case_sensitive */is_unicode */whole_word",
    "ReservoirSampling": "*seed",
    "RowGenerator": "interval_in_ms *_time_field",
    "ScriptValueMod": "jsScripts/* optimizationLevel",
    "SelectValues": "*/storage_type */date_format_* */lenient_string_* */encoding */select_unspecified",
    "Sequence": "connection schema seqname use_counter start_at increment_by max_value counter_name",
    "SetVariable SET_VARIABLES": "*variable_type",
    "SHELL": "add_date add_time filename script",
    "SIMPLE_EVAL": "fieldtype fieldname success* mask *value",
    "SPECIAL": "*",
    "StreamLookup": "preserve_memory sorted_list integer_pair input_sorted",
    "*MetaStructure StepMetastructure": "*Fieldname rowcountField",
    "TableInput": "execute_each_row",
    "TableOutput": "partitioning_* tablename_* fields/* return_field",
    "*TextFileInput*": "format length nr_* date_format_* error_*_field file_error_* enclosure_breaks",
    "TextFileOutput*": "fields/field/type enclosure_fix_disabled file/add_date file/add_time file/pad",
    "Unique*": "count_field error_description store_values",
    "Validator": "*/validation_name concat_separator concat_errors validate_all",
    "WAIT_FOR_FILE": "check_cycle_time",
    "XMLInputStream": "defaultStringLen filenameField rowNumberField dataType*Field xml*Field",
    "XSLT": "addfiletoresult xslfile* xslfieldisafile",
}


def _fits(text: str, patterns: str) -> bool:
    return bool(re.match("|".join(map(translate, patterns.split())), text))


def judge_unread(xml: Settings, project: Project) -> None:
    """A switch that is on asks for other behaviour, so the step is refused.

    Any other value is only named: dialogs save their defaults and leftovers for switches that are off.
    """
    known = " ".join(paths for types, paths in _PASSED_OVER.items() if _fits(xml.text("type"), types))
    unknown = [(path, option) for path, option in xml.unread() if not _fits(path, known)]
    for path, option in unknown:
        if option.flag("."):
            refuse_option(path, option.text("."))
    if listed := ", ".join(dict(unknown)):
        name = xml.text("name")
        project.warn(
            tr(
                f"{name}: these options are not carried over, so its results may differ: {listed}",
                f"{name}：以下选项没有转换，结果可能不同：{listed}",
            )
        )
